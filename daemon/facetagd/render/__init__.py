"""Answers as text, contact sheets and plots."""
