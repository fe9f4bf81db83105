"""The resident process, its child, locks, signals and systemd."""
