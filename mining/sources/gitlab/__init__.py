"""Private. GitLab issues and GitLab CI."""
