"""Private. Bug trackers and forums."""
