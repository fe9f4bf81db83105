"""The use cases that make decisions: naming, rejecting, renaming, merging, forgetting, undoing."""
