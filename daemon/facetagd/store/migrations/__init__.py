"""Numbered changes to the database. A released one is never edited."""
