"""What leaves the library: exports and albums."""
