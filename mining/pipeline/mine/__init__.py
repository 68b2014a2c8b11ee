"""Turns stored documents into failures and families, and builds the derived tables."""
