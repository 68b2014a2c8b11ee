"""Gives each frame a name that does not change between builds and machines, and says whether it counts."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from mining.records import Frame
from mining.signatures.patterns import PatternSet, data_file

_NAME_CHARS = 400
_SCRIPT = re.compile(r"([^/]*)\.(?:py|pyx|pxi|js|mjs|ts|rb)$")
_NOTEBOOK = re.compile(r"<ipython-input|ipykernel_\d|^(?:Cell|Input) In|^<(?:stdin|string)>")
_GENERATED = re.compile(r"^(?:tmp\w{6,8}|[a-z0-9]{32,})$")
_INNERMOST_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]")
# What compilers and linkers add: aliases, clones, offsets, symbol versions, hashes and numbered closures.
_DECORATION = re.compile(
    r"^(?:IA__|__GI_+|__libc_|\*)|\.(?:isra|part|constprop|cold|llvm|lto_priv)\b.*|\+0x\w+.*|@.*"
    r"|::h[0-9a-f]{16}.*|::_?[0-9a-f]{16,}.*|\$\d+|(?:\.|::|_)\d+(?=$|::)"
)


@dataclass(frozen=True, slots=True)
class NamedFrame:
    name: str
    # Why it does not count; None if it does.
    skipped: str | None = None


def place_of(frame: Frame) -> str:
    """What the patterns of `frames.toml` and `layers.toml` search."""
    file, module, function = frame.file or "", frame.module or "", frame.function or ""
    return f"{file[-_NAME_CHARS:]}|{module[-_NAME_CHARS:]}|{_function(function)}".replace("\\", "/")


@lru_cache(maxsize=16384)
def _function(raw: str) -> str:
    """Without return type, template arguments and parameters."""
    name = raw[:_NAME_CHARS].strip()
    if name.startswith("<") and name.endswith(">") and "::" not in name:
        return name
    name, removed = name.replace("(anonymous namespace)::", ""), 1
    while removed:
        name, removed = _INNERMOST_BRACKETS.subn("", name)
    words = re.split(r"[<(]", name, maxsplit=1)[0].removesuffix(" const").split()
    return _DECORATION.sub("", words[-1]).strip(":") if words else ""


def _name(frame: Frame) -> str:
    function = _function(frame.function or "")
    file = (frame.file or "")[-_NAME_CHARS:].replace("\\", "/")
    if script := _SCRIPT.search(file.rpartition("/")[2]):
        # Markdown eats the underscores of `__init__`, and HTML all of `<module>`.
        stem, function = script[1].strip("_"), "" if function.startswith("<") else function.strip("_")
        if stem == "init":
            stem = file.rpartition("/")[0].rpartition("/")[2]
        if _GENERATED.match(stem) or _NOTEBOOK.search(file):
            return function
        return f"{stem}.{function}".strip(".") if stem != function.partition(".")[0] else function
    return "" if function.startswith("<") or not function.strip("?") else function


@cache
def _built_in_skips() -> tuple[PatternSet, list[str]]:
    reasons = [(group["why"], pattern) for group in data_file("frames")["skip"] for pattern in group["patterns"]]
    return PatternSet([(f"frames.toml, {why}", pattern) for why, pattern in reasons]), [why for why, _ in reasons]


@cache
def _users_skips(patterns: tuple[str, ...]) -> PatternSet:
    return PatternSet([("skip_frames", pattern) for pattern in patterns])


@lru_cache(maxsize=65536)
def name_frame(frame: Frame, skip_frames: tuple[str, ...]) -> NamedFrame:
    name = _name(frame)
    parts = (frame.function, frame.file, frame.module)
    if skip_frames and any(_users_skips(skip_frames).matching(part) for part in parts if part):
        return NamedFrame(name, "matches skip_frames")
    patterns, reasons = _built_in_skips()
    if (found := patterns.first(place_of(frame))) is not None:
        return NamedFrame(name, reasons[found])
    return NamedFrame(name, None if name else "has no name")
