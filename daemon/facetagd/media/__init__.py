"""Photo files: which there are, and their formats, fingerprints and pixels."""
