"""The types and rules that every other package speaks in. Nothing here touches a photo or the database."""
