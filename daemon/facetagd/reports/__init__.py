"""Answers from the database, for commands and STATUS.txt."""
