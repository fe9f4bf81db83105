"""One module for each source of names other than a command or the page."""
