"""The stages, their workers and the daemon. The only package that knows all the others."""
