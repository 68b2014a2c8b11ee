"""Gives each frame a name that does not change between builds and machines, and says whether it counts."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from mining.patterns import PatternSet
from mining.records import Frame
from mining.signatures.patterns import data_file

_NAME_CHARS = 400
# How each list of a [[skip]] group is searched in a frame's place.
_SKIP_FORMS = {"functions": r"\|(?:{})$", "prefixes": r"\|(?:{})", "files": "(?:^|/)(?:{})", "places": "{}"}
_SCRIPT = re.compile(r"([^/]*)\.(?:py|pyx|pxi|js|mjs|ts|rb)$")
_LIBRARY = re.compile(r"([A-Za-z_][\w+]*(?:-[A-Za-z]\w*)*)[^/]*?\.(so|dll|dylib)\b")
_NOTEBOOK = re.compile(r"<ipython-input|ipykernel_\d|^(?:Cell|Input) In|^<(?:stdin|string)>")
_GENERATED = re.compile(r"^(?:tmp\w{6,8}|[a-z0-9]{32,})$")
_OBJECTIVE_C = re.compile(r"[-+]\[(\w+)\S* ([\w:]+)\]")
_INNERMOST_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]")
# What compilers and linkers add: aliases, clones, offsets, symbol versions, hashes and numbered closures.
_DECORATION = re.compile(
    r"^(?:IA__|__GI_(?=\w)|\*)|\.(?:isra|part|constprop|cold|llvm|lto_priv)\b.*|\+0x\w+.*|[@^].*"
    r"|::h[0-9a-f]{16}.*|::_?[0-9a-f]{12,}.*|\$\d+|(?:\.|::|_)\d+(?=$|::)"
)


@dataclass(frozen=True, slots=True)
class NamedFrame:
    name: str
    # Why it does not count; None if it does.
    skipped: str | None = None
    # Whether it counts after all where there is no other frame and no message to go by.
    is_last_resort: bool = False


def place_of(frame: Frame) -> str:
    """What the patterns of `frames.toml` and `layers.toml` search."""
    file, module, function = frame.file or "", frame.module or "", frame.function or ""
    return f"{file[-_NAME_CHARS:]}|{module[-_NAME_CHARS:]}|{_function(function)}".replace("\\", "/")


def _function(raw: str) -> str:
    """Without return type, template arguments and parameters."""
    name = raw[:_NAME_CHARS].replace("\\", "").strip()  # Markdown escapes underscores
    if name.startswith("<") and name.endswith(">") and "::" not in name:
        return name
    if method := _OBJECTIVE_C.search(name):
        return f"{method[1]}.{method[2]}"
    name, removed = name.replace("(anonymous namespace)::", ""), 1
    while removed:
        name, removed = _INNERMOST_BRACKETS.subn("", name)
    words = re.split(r"[<(]", name, maxsplit=1)[0].removesuffix(" const").split()
    return _DECORATION.sub("", words[-1]).strip(":") if words else ""


def without_precision(name: str) -> str:
    """The variants of one routine for each number type, such as sgemm and dgemm, fail together."""
    return re.sub(data_file("frames")["precision_prefix"], r"\1X", name)


def _script_name(file: str, stem: str, function: str) -> str:
    """Markdown eats the underscores of `__init__`, and HTML all of `<module>`, so neither is part of the name."""
    # Cython qualifies its functions, and Python does not.
    parts = [part.strip("_") for part in function.split(".") if part not in ("__get__", "__set__")]
    stem, function = stem.strip("_"), "" if function.startswith("<") or not parts else parts[-1]
    if stem == "init":
        stem = file.rpartition("/")[0].rpartition("/")[2]
    if _GENERATED.match(stem) or _NOTEBOOK.search(file) or stem == function:
        return function
    return f"{stem}.{function}".strip(".")


def _name(frame: Frame) -> str:
    """The function; for a frame without one, its file, else its library."""
    file, module, function = place_of(frame).split("|", 2)
    if script := _SCRIPT.search(file.rpartition("/")[2]):
        return _script_name(file, script[1], function)
    if function.strip("?") and not function.startswith("<") and not _LIBRARY.match(function):
        return function
    if library := _LIBRARY.match(function) or _LIBRARY.match(module.rpartition("/")[2]):
        return f"{library[1]}.{library[2]}"
    return "" if function else file.rpartition("/")[2]


@cache
def _built_in_skips() -> tuple[PatternSet, list[dict[str, Any]]]:
    """The patterns, and the group of each."""
    pairs = [
        (group, form.format(pattern))
        for group in data_file("frames")["skip"]
        for field, form in _SKIP_FORMS.items()
        for pattern, _ in group.get(field, ())
    ]
    named = [(f"frames.toml, {group['why']}", pattern) for group, pattern in pairs]
    return PatternSet(named), [group for group, _ in pairs]


@cache
def _users_skips(patterns: tuple[str, ...]) -> PatternSet:
    return PatternSet([("skip_frames", pattern) for pattern in patterns])


# This cache saves 1.5% of diagnosing the CuPy history.
@lru_cache(maxsize=65536)
def name_frame(frame: Frame, skip_frames: tuple[str, ...], *, blames_caller: bool = False) -> NamedFrame:
    name = without_precision(_name(frame))
    parts = (frame.function, frame.file, frame.module)
    if skip_frames and any(_users_skips(skip_frames).matching(part) for part in parts if part):
        return NamedFrame(name, "matches skip_frames")
    patterns, groups = _built_in_skips()
    for group in (groups[found] for found in patterns.matching(place_of(frame))):
        if blames_caller or not group.get("where_callers_count"):
            return NamedFrame(name, group["why"], bool(name and group.get("last_resort")))
    return NamedFrame(name, None if name else "has no name")
