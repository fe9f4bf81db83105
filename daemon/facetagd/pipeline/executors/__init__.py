"""Running analysis in other processes."""
