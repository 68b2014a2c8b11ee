"""Private. GitHub issues and GitHub Actions."""
