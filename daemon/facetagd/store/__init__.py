"""All state, in SQLite and in the journal."""
