"""Private. What the connectors of CI services share."""
