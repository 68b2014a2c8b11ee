"""What is left of a line without its paths, numbers and names, and the lines of a text that are like a given one."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby, islice

from mining.text.lines import Line, Lines

Shape = tuple[str, ...]

SHAPE_CHARS = 400
_ANY, _ZERO = "<any>", "<zero>"
_TOKEN = re.compile(
    r"""(?P<exception>(?<![\w/.-])(?:\w+\.)*[A-Z]\w*(?:Error|Exception)\b(?![./]\w))
    | (?P<count>(?<![\w.:/-])\d+(?![\w/%-]|[.:]\d))
    | (?P<name>(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*[`']|‘[^’]*’|“[^”]*”|\w++<\w[\w\s:,<>*&]*>)
        | (?>(?:[^\W\d]\w*+(?:::|[.-])(?=[^\W\d]))+\w+ | [^\W_]*+_\w*) (?![\w.-]*[\d/\\@]))
    | (?P<path>[\w.~+:-]*[\d/\\@][\w.~+:/\\@%=?&-]*)
    | (?P<word>\w+ | ^[-+!>$#] | [^\x00-\x7f\s])""",
    re.VERBOSE,
)
# The number after one of these says which error it is.
_CODE_WORDS = frozenset({"code", "error", "errno", "status", "signal", "xid", "http"})
# Such a word is never a name: with another in its place, the line says something else.
_OUTCOME = re.compile(
    r"(?i)fail|err|warn|fatal|exception|pass|succe|skip|^(?:ok|no|not|done|true|false|up|down|info|debug|note)$|(?:ed|ing)$"
)
# For each so many words in common, one other word is taken for a name.
_WORDS_AROUND_A_NAME = 4
# Where a line has a name, a like one may have a list of so many plain words.
_LONGEST_LIST = 4


def shape_of(text: str, *, keeps_names: bool = False, keeps_codes: bool = False) -> Shape:
    """Zero stays apart from other counts, since "0 failed" is good news."""
    tokens: list[str] = []
    for found in _TOKEN.finditer(text.strip()[:SHAPE_CHARS]):
        token, kind = found[0], found.lastgroup
        is_code = keeps_codes and kind == "count" and bool(tokens) and tokens[-1].lower() in _CODE_WORDS
        if kind in ("word", "exception") or is_code or (kind == "name" and keeps_names and not _is_path(token)):
            tokens.append(token)
        else:
            tokens.append(_ZERO if token == "0" else _ANY)
    return tuple(token for token, run in groupby(tokens) for _ in ([token] if token == _ANY else run))


def words_in(shape: Shape) -> list[str]:
    return [token for token in shape if token not in (_ANY, _ZERO) and any(map(str.isalpha, token))]


class Likeness:
    """Tells the lines that say what one line says."""

    def __init__(self, text: str) -> None:
        self._shape, self._bare = shape_of(text), _without_numbers(text)
        words = words_in(self._shape)
        self._spare = len(words) // (_WORDS_AROUND_A_NAME + 1)
        # A line of nothing but names is known only by those.
        self._has_words = bool(words)
        pieces = words or re.findall(r"[^\W\d]+", self._bare) or [text.strip()[:SHAPE_CHARS]]
        self._pieces = [piece.encode() for piece in sorted(dict.fromkeys(pieces), key=len, reverse=True)]

    def holds_for(self, text: str) -> bool:
        if not self._has_words:
            return _without_numbers(text) == self._bare
        other = shape_of(text)
        return other == self._shape or (bool(self._spare) and self._differs_only_in_names(other))

    def _differs_only_in_names(self, other: Shape) -> bool:
        (own, named_at), (others, _) = _parted(self._shape), _parted(other)
        spent = 0
        for change, start, end, other_start, other_end in SequenceMatcher(None, own, others).get_opcodes():
            lost, gained = own[start:end], others[other_start:other_end]
            if change == "equal":
                continue
            if not all(map(_may_be_name, (*lost, *gained))):
                return False
            is_listed = not lost and start in named_at and len(gained) <= _LONGEST_LIST
            spent += 0 if is_listed else max(len(lost), len(gained))
        return spent <= self._spare

    def may_be_in(self, data: bytes) -> bool:
        """A quick test, which works on a text as it is stored too."""
        missing = (piece for piece in self._pieces if piece not in data)
        return not any(islice(missing, self._spare, None))

    def lines_in(self, lines: Lines) -> Iterator[Line]:
        if not self.may_be_in(lines.data):
            return
        for number in lines.numbers_holding(*self._pieces[: 1 + self._spare]):
            is_near = self.may_be_in(lines.data[lines.start_of(number) : lines.end_of(number)])
            if is_near and self.holds_for(lines.at(number).text):
                yield lines.at(number)


@lru_cache(maxsize=4096)
def likeness(text: str) -> Likeness:
    return Likeness(text)


def _parted(shape: Shape) -> tuple[list[str], set[int]]:
    """Its other tokens, and the places among them at which it has a name, a path or a number."""
    tokens: list[str] = []
    named_at = set()
    for token in shape:
        if token == _ANY:
            named_at.add(len(tokens))
        else:
            tokens.append(token)
    return tokens, named_at


def _may_be_name(token: str) -> bool:
    return token.isalpha() and not _OUTCOME.search(token)


def _is_path(token: str) -> bool:
    return "/" in token or "\\" in token


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "0", " ".join(text.strip()[:SHAPE_CHARS].split()))
