"""Files on any disk: atomic writes, locks, edits of JSON, SQLite, and looks that give up."""
