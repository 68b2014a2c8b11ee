"""Answers "have we seen this?" for a text that is not in the lake."""
