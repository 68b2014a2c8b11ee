"""Runs the statements of `sql/` over a snapshot of the lake, and builds the derived tables."""
