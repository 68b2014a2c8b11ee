"""Private. The one HTTP layer under every connector."""
