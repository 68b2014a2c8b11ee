"""Says whether another run's log has a line, apart from line numbers, times and the folder that each run worked in."""

import re
from functools import lru_cache
from typing import NamedTuple

from mining.signatures.masks import masked
from mining.text.lines import Line, Lines

_READ_CHARS = 1000
_GUTTER = re.compile(r"^[\s\d>]*[|│]")
_LINE_NUMBER = re.compile(r"(?<=\bline )\d+")
_MEASURE = re.compile(r"(?:<n>|-?\b(?:0|nan|inf)\b)\.?")
_NO_PATH = re.compile(r"\w+://\S+|\\x[\da-f]{2}")
_PATH = re.compile(r"(?<![\w.~+@%=-])(?:[\w.~+@%=-]*[/\\]+)+[\w.~+@%=-]*")
_WORD = re.compile(r"(?<![\w<])[^\W\d]+")
_SEPARATORS = re.compile(r"[/\\]+")
# In a folder's name: a count, a commit, or what mkdtemp and pytest make up.
_RUNS_OWN = re.compile(
    r"^[\d.]+[kMG]?[iBs]*$|(?<![A-Za-z\d])(?:\d{3,}|(?=[a-f]*\d)[\da-f]{7,}(?![A-Za-z\d]))"
    r"|^(?:tmp[\w.]{6,}|(?:pytest-|popen-gw|test_\w*)\d+)$"
)
_NUMBERED = re.compile(r"(?:^|[-_@])\d+$")
_PULL_REQUESTS = re.compile(r"(?i)(?<![a-z])[pm]r[-_]?\d")
_DIGITS = re.compile(r"\d+")
_TEMPORARY = frozenset({"tmp", "temp", "_temp", "t", "shm"})
# mkdtemp and its like end a name in so many random characters.
_FEWEST_RANDOM, _MOST_RANDOM = 8, 10
_PLAIN_WORDS = re.compile("[a-z]+")


class Wording(NamedTuple):
    words: str
    paths: tuple[str, ...]


@lru_cache(maxsize=4096)
def wording_of(text: str, is_code: bool) -> Wording:
    """Code is the same in every run, so its numbers count. Those of a message are measured."""
    text = _LINE_NUMBER.sub("", " ".join(_GUTTER.sub("", text[:_READ_CHARS]).split()))
    paths = tuple(_PATH.findall(_NO_PATH.sub("", text)))
    bare = masked(_PATH.sub(lambda path: _SEPARATORS.split(path[0])[-1], text), facts=False)
    return Wording(bare if is_code else _MEASURE.sub("<n>", masked(bare, facts=True)), paths)


class Wordings:
    """One log's lines, by their wording."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._by_word: dict[tuple[str, bool], dict[str, list[Line]]] = {}
        self._under: dict[str, set[str]] = {}

    def like(self, text: str, *, is_code: bool = False) -> list[Line]:
        """The lines with the same words, whatever the folders of their files."""
        words = wording_of(text, is_code).words
        sought = max(
            (word for word in _WORD.findall(words) if word in text), key=len, default=text.strip().partition(" ")[0]
        )
        if (sought, is_code) not in self._by_word:
            by_words = self._by_word[sought, is_code] = {}
            for line in map(self._lines.at, self._lines.numbers_holding(sought.encode())):
                by_words.setdefault(wording_of(line.text, is_code).words, []).append(line)
        return self._by_word[sought, is_code].get(words, [])

    def has(self, text: str, source: "Wordings", *, is_code: bool = False, is_about_file: bool = False) -> bool:
        """Whether it has this line of the source's. If the line is about a file, doubt about its folder is a no."""
        paths = wording_of(text, is_code).paths
        answers = (
            {_is_same_path(path, source, other, self) for path, other in zip(paths, others, strict=False)}
            for others in {wording_of(line.text, is_code).paths for line in self.like(text, is_code=is_code)}
        )
        return any(answer <= ({True} if is_about_file else {True, None}) for answer in answers)

    def under(self, folder: list[str]) -> set[str]:
        """The paths that the log names in a folder, from there on. The folder itself is the empty one."""
        pattern = r"[/\\]+".join(map(re.escape, folder)) + r"(?![\w.~+@%=-])([\w.~+@%=/\\-]*)"
        if pattern not in self._under:
            found = set(re.findall(pattern.encode(), self._lines.data))
            self._under[pattern] = {"/".join(filter(None, _parts(path.decode()))) for path in found}
        return self._under[pattern]


def _is_same_path(path: str, log: Wordings, other: str, others_log: Wordings) -> bool | None:
    """None if the logs cannot tell. The words have compared the files' own names."""
    own, others = _parts(path), _parts(other)
    folders = zip(own[-2::-1], others[-2::-1], [*own[-3::-1], ""], strict=False)
    alike = [_is_same_folder(name, other, parent.lower() in _TEMPORARY) for name, other, parent in folders]
    if all(alike):
        return True
    if own[0] or others[0]:
        return False
    kept = 1 + alike.index(False)
    if min(len(own), len(others)) == kept + 1:
        return None
    return _is_workspace(own[:-kept], log, others[:-kept], others_log, own[-kept:])


def _is_same_folder(name: str, other: str, is_temporary: bool) -> bool:
    if not is_temporary:
        return _RUNS_OWN.sub("", name) == _RUNS_OWN.sub("", other)
    has_one_pattern = len(name) == len(other) >= _FEWEST_RANDOM and name[:-_MOST_RANDOM] == other[:-_MOST_RANDOM]
    return (has_one_pattern and not _PLAIN_WORDS.fullmatch(name + other)) or _are_alike_but_for_digits(name, other)


def _are_alike_but_for_digits(name: str, other: str) -> bool:
    return _DIGITS.sub("", name) == _DIGITS.sub("", other)


def _is_workspace(
    root: list[str], log: Wordings, other: list[str], others_log: Wordings, rest: list[str]
) -> bool | None:
    """Whether two folders are where the two runs worked. They are if each log has the same further path in its own."""

    def has_more(up: int) -> bool:
        sought = "/".join([*root[len(root) - up :], *rest])
        shared = log.under(root[: len(root) - up]) & others_log.under(other[: len(other) - up]) - {sought}
        # A home holds the workspace, beside the hidden folders of tools.
        return any(not (up and path.startswith(".")) for path in shared)

    if others_log.under(root) or log.under(other):
        return False
    # If folders above them are the workspaces, these are two of the project's.
    above = [up for up in range(1, min(len(root), len(other)) - 2) if has_more(up)]
    if has_more(0):
        return all(root[:-up] == other[:-up] for up in above)
    return False if above else _is_named_after_run(root[-1], other[-1], rest) or None


def _is_named_after_run(name: str, other: str, rest: list[str]) -> bool:
    """A number in the file's own folder is more often a model's or a GPU's."""
    is_numbered = _are_alike_but_for_digits(name, other) or any(map(_NUMBERED.search, (name, other, rest[0])))
    return (is_numbered and len(rest) > 1) or any(map(_PULL_REQUESTS.search, (name, other)))


def _parts(path: str) -> list[str]:
    """The first is empty if it starts at the root."""
    return [part for part in _SEPARATORS.split(path) if part not in (".", "..")] or [""]
