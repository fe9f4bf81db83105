"""Parsers for the outer structure of files, shared with `xmp`."""
