"""Reading names from XMP, merging ours into it, and taking them out again."""
