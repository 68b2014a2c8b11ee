"""Reads one line of a native stack, in any of the ways that runtimes and debuggers print it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mining.records import Frame
from mining.traces.native.symbols import function_name


class Numbered(NamedTuple):
    frame: Frame
    format: str
    # Its place in the stack, where the format prints one.
    number: int | None


_SOURCE = re.compile(r"(?P<file>\S+?):(?P<line>\d{1,9})(?::\d+)?$")
_SANITIZER_MODULE = re.compile(r" \((?P<module>[^\s()]+?) ?\+ ?0x[0-9a-f]+\)(?: \(BuildId: \w+\))?$")
_PLACE_THEN_WORDS = re.compile(r"\) (?:at|from) (?P<place>\S+) ")
_C10_MODULE = re.compile(r" \(0x[0-9a-f]+ in(?: (?P<module>[^()]+))?\)?$")


def located(symbol: str, place: str = "", module: str | None = None) -> Frame:
    """A frame from a symbol and `file:line` or a library's path."""
    if source := _SOURCE.match(place):
        file = source["file"].strip("?")
        return Frame(function_name(symbol), file or None, int(source["line"]) or None, module)
    return Frame(function_name(symbol), module=module or place or None)


def _symbol_in_module(found: re.Match[str]) -> Frame:
    symbol, module = found["symbol"] or "", found.groupdict().get("module")
    # For a stripped binary, Apple's tools print its name in place of the symbol.
    return located("" if symbol == module else symbol, module=module)


def _c10(found: re.Match[str]) -> Frame:
    module = _C10_MODULE.search(found["rest"])
    return located(found["rest"][: module.start()], module=module["module"]) if module else located(found["rest"])


def _lldb(found: re.Match[str]) -> Frame:
    symbol, _, place = (found["rest"] or "").partition(" at ")
    return located(symbol.rpartition(" [inlined] ")[2], place.removesuffix(" [opt]"), found["module"])


def _hashed(found: re.Match[str]) -> Frame:
    """What follows `#N`: gdb's, a sanitizer's, LLVM's or systemd-coredump's description of a frame."""
    rest = " " + found["rest"]
    if module := _SANITIZER_MODULE.search(rest):
        return located(rest[: module.start()].removesuffix(" <null>"), module=module["module"])
    symbol, _, place = rest.rpartition(" ")
    if symbol.endswith((" at", " from")):
        return located(symbol.rpartition(" ")[0], place)
    if _SOURCE.match(place):
        return located(symbol, place)
    # Where a stack was flattened, the writer's own words follow its last frame.
    earlier = _PLACE_THEN_WORDS.search(rest)
    return located(rest, earlier["place"] if earlier else "")


_SHAPES: tuple[tuple[str, str, Callable[[re.Match[str]], Frame]], ...] = (
    # #01 pc 00005baf  /system/lib/libc.so (abort+95)
    (
        "tombstone",
        r"(?:.{0,120}? )?#(?P<n>\d{1,6}) +pc [0-9a-f]+ +(?P<module>\S+)(?: \((?!BuildId|offset)(?P<symbol>.*?)"
        r"(?:\+\d+)?\)(?: \(BuildId.*)?$)?",
        _symbol_in_module,
    ),
    # #1  0x00005555 in sum (n=2) at tile.cpp:11
    (
        "gdb",
        r"(?:\(gdb\) )?#(?P<n>\d{1,6}) +(?:0x[0-9a-f]+(?: +in\b)? *|(?=<signal handler|<function called|[\w:~<(?*]"
        r"(?:\S* \((?:\)|[\w@]+=|$)|.*(?:\) at| from| \S+\.\w+:\d+ \()\S* \S+$)))(?P<rest>.*)",
        _hashed,
    ),
    # frame #0: 0x00000001 tile`sum(n=2) at tile.cpp:11:5
    (
        "lldb",
        r"(?:\* )?frame #(?P<n>\d{1,6}): 0x[0-9a-f]+(?: (?P<module>[^`\s]+)`?(?P<rest>.*))?",
        _lldb,
    ),
    # frame #1: at::sum(at::Tensor const&) + 0x2a (0x7f6a in /lib/libtorch.so)
    ("c10", r"frame #(?P<n>\d{1,6}): (?P<rest>.*)", _c10),
    # 00007FF8A1B2C3D4 00007FF8A1B2C000 c10.dll!c10::Error::Error [<unknown file> @ <unknown line number>]
    ("c10", r"[0-9A-F]{16} ?[0-9A-F]{0,16} (?P<module>[\w.-]+)!(?P<symbol>[^\[]*)", _symbol_in_module),
    #     @     0x7f320cdf5e6d     48  google::LogMessage::Fail()
    ("glog", r"@ +0x[0-9a-f]+ +(?:\(unknown\) +|\d+ +)?(?P<symbol>.*)", _symbol_in_module),
    # 2   Tile   0x0009c1a4 -[Grid sum:] + 478
    (
        "apple",
        r"(?:\[bt\] \(\d+\) )?(?P<n>\d{1,6})\s+(?P<module>[^\s(]+(?: [A-Za-z]\S*){0,2})\s+0x[0-9a-f]{6,16} "
        r"(?P<symbol>.*?)(?: \+ \d+(?: \(.*)?)?$",
        _symbol_in_module,
    ),
    # [bt] (2) /lib/libtile.so(sum(int)+0xea6) [0x7f2a740b2856], also behind Open MPI's [host:pid] [ 2] and UCX's 2
    (
        "backtrace",
        r"(?:\[bt\] \(|(?:\[[\w.-]+:\d+\] )?\[ ?|(?=\d+ ))?(?:(?P<n>\d{1,6})[)\]]? +)?(?P<module>[^\s(\[]+)"
        r"(?:\((?P<symbol>.*)\))? ?\[0x[0-9a-f]+\]",
        _symbol_in_module,
    ),
    # The same, where the line was cut short.
    ("backtrace", r"\[bt\] \((?P<n>\d{1,6})\) (?P<module>[^\s(]+)\(?(?P<symbol>.*)", _symbol_in_module),
)
_READERS = [(format, re.compile(pattern).match, read) for format, pattern, read in _SHAPES]


def native_frame(text: str) -> Numbered | None:
    """The frame on a line that has no indentation, if it is one."""
    if "0x" not in text and "#" not in text and "!" not in text and "[bt]" not in text:
        return None
    for format, match, read in _READERS:
        if found := match(text):
            number = found.groupdict().get("n")
            return Numbered(read(found), "dmlc" if text.startswith("[bt]") else format, int(number) if number else None)
    return None
