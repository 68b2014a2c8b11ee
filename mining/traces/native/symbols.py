"""Turns a symbol as a tool printed it into the name of a function."""

import re

_UNKNOWN = {"", "??", "???", "n/a", "<unknown>", "<unknown function>", "<redacted>"}
_BRACKET = re.compile(r"\(anonymous namespace\)|operator ?(?:\(\)|<<=?|>>=?|<=?>?|>=?|->)|->|[<>{}(]")
_OFFSET = re.compile(r" ?\+ ?(?:0x[0-9a-f]+|\d+)$")
_MANGLED = re.compile(r"_?_Z(Z?N[rVKRO]{0,3}|L)?(St)?")
_NAME_LENGTH = re.compile(r"L?(\d{1,3})")
_RUST_HASH = re.compile(r"::(?:h[0-9a-f]{16}|h\d{12}|_[0-9a-f]{14,16}\b|v\d+\.\d).*")


def function_name(symbol: str) -> str | None:
    """The qualified name, without arguments, offset or hash. None where the tool did not know it."""
    symbol = _OFFSET.sub("", symbol.strip().lstrip("*"))
    name = without_hash(_demangled(symbol) or _without_arguments(symbol))
    return None if name in _UNKNOWN or name.startswith("0x") else name


def without_hash(symbol: str) -> str:
    """Rust ends each symbol in a hash that changes with every build."""
    return _RUST_HASH.sub("", symbol)


def _without_arguments(symbol: str) -> str:
    if symbol.startswith(("-[", "+[")):  # Objective-C: the brackets hold the name
        return symbol.partition("]")[0] + "]"
    depth = 0
    for bracket in _BRACKET.finditer(symbol):
        if bracket[0] == "(" and depth <= 0:
            return symbol[: bracket.start()].rstrip()
        depth += (bracket[0] in "<{") - (bracket[0] in ">}")
    return symbol


def _demangled(symbol: str) -> str:
    """The leading names of an Itanium symbol, up to its template arguments: all that identifies a frame."""
    start = _MANGLED.match(symbol)
    if not start:
        return ""
    names, at, is_nested = ["std"] if start[2] else [], start.end(), "N" in (start[1] or "")
    while length := _NAME_LENGTH.match(symbol, at):
        at = length.end() + int(length[1])
        names.append(symbol[length.end() : at].replace("_GLOBAL__N_1", "(anonymous namespace)"))
        if not is_nested:
            return "::".join(names)
    if names and symbol[at : at + 2] in ("C1", "C2", "D0", "D1", "D2"):
        names.append("~" * (symbol[at] == "D") + names[-1])
    return "::".join(names)
