"""Answers from the database, as data, for the commands and the page."""
