"""Names in XMP: the packet, what carries it, and the safe replacing of files."""
