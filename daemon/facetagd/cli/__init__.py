"""Thin commands. Each defers its heavy imports."""
