"""Writes the weekly report and the morning alert, and sends each once."""
