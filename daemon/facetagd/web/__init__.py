"""The review page: Flask under waitress, in threads of the resident process."""
