"""Errors that a user can act on. Each message is one line that names the cause and, where known, the remedy."""


class FailmineError(Exception):
    """Something failed for a reason outside the program."""

    exit_code = 1

    def __init__(self, message: str = "", hint: str = "") -> None:
        """`hint` says what to type on the command line. Pages show only the message."""
        super().__init__(f"{message}; {hint}" if hint else message)
        self.message = message


class UsageError(FailmineError):
    """A wrong argument, id, query or configuration. Nothing was changed."""

    exit_code = 2


class SourceError(FailmineError):
    """A source could not be read to its end. What it gave before is stored."""


class LakeError(FailmineError):
    """The lake cannot be read or written."""
