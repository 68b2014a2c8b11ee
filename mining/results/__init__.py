"""Reads which tests a job ran, and how each ended, from its log or its JUnit report."""
