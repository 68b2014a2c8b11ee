"""Looks after a lake: retention, compaction, verification, and redacting it again."""
