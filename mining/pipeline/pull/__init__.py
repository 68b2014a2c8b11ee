"""Pulls sources into the lake: plans the windows, redacts and stores the documents, and moves the cursors."""
