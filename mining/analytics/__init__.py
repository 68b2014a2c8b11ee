"""Answers questions about the lake with the statements in `sql/`, for the command line, the report and the explorer.

`queue` ranks families and `details` tells about them. The words for both are in `mining.present`.
"""
