"""Errors that a user can act on. Each message is one line that names the cause and, where known, the remedy."""


class FailmineError(Exception):
    """Something failed for a reason outside the program."""

    exit_code = 1


class UsageError(FailmineError):
    """A wrong argument, id, query or configuration. Nothing was changed."""

    exit_code = 2


class SourceError(FailmineError):
    """A source could not be read to its end. What it gave before is stored."""


class LakeError(FailmineError):
    """The lake cannot be read or written."""
