"""Find, watch, fingerprint and decode photos."""
