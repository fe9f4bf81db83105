"""One module for each family of detectors."""
