"""Private. Mail, from a list's archive or from saved files."""
