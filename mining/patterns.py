"""RE2, set up once. Its time is linear in the text, so no log and no user's pattern can stall it."""

from collections.abc import Iterable, Sequence

import re2

from mining.errors import UsageError

# The default is too little for a set of a few hundred patterns, which then falls back to a slow engine.
_MEMORY_BYTES = 128 * 2**20


class PatternError(ValueError):
    """A pattern is not valid RE2. The message is RE2's reason."""

    def __init__(self, pattern: str | bytes, error: Exception) -> None:
        reason = error.args[0]
        super().__init__(reason.decode(errors="replace") if isinstance(reason, bytes) else reason)
        self.pattern = pattern


def compiled(pattern: str | bytes, *, any_bytes: bool = False, within_lines: bool = False) -> "re2._Regexp":
    """With `any_bytes`, the text is taken byte by byte, not as UTF-8. With `within_lines`, no match spans a break."""
    options = _options(any_bytes)
    options.never_nl = within_lines
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise PatternError(pattern, error) from None


def compiled_set(patterns: Iterable[str | bytes], *, any_bytes: bool = False) -> "re2.Set":
    """Its `Match` gives the positions of all the patterns that occur in a text, in one pass; None if none does."""
    found = re2.Set.SearchSet(_options(any_bytes))
    for pattern in patterns:
        try:
            found.Add(pattern)
        except re2.error as error:
            # A set does not say what is wrong.
            compiled(pattern, any_bytes=any_bytes)
            raise PatternError(pattern, error) from None
    found.Compile()
    return found


class PatternSet:
    """Searches many patterns in one pass. Each comes with the name that an error about it gives."""

    def __init__(self, named_patterns: Sequence[tuple[str, str]]) -> None:
        try:
            self._set = compiled_set(pattern for _, pattern in named_patterns)
        except PatternError as error:
            name, pattern = next(named for named in named_patterns if named[1] == error.pattern)
            raise UsageError(f"{name}: not a valid RE2 pattern: {pattern}") from error

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that are found, in order."""
        return sorted(self._set.Match(text.encode(errors="replace")) or ())

    def first(self, text: str) -> int | None:
        return next(iter(self.matching(text)), None)


def _options(any_bytes: bool) -> "re2.Options":
    options = re2.Options()
    options.log_errors = False
    options.max_mem = _MEMORY_BYTES
    if any_bytes:
        options.encoding = re2.Options.Encoding.LATIN1
    return options
