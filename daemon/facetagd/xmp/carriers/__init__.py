"""Putting an XMP packet into each kind of photo file."""
