"""From pixels to faces and their vectors. Knows no database."""
