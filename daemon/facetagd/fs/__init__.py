"""The file system: walking, watching, mounts, permissions, and replacing a file safely."""
