"""Private. Files, folders, archives, the import format and saved copies."""
