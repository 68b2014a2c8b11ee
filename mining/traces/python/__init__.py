"""Private. Parsers for what Python and its test runners print."""
