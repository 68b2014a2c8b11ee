"""Errors that come as one line with no stack: exceptions, assertions, GPU errors and users' own patterns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from mining.assets import knowledge
from mining.patterns import compiled
from mining.records import Frame, Trace
from mining.text.lines import Line, Lines
from mining.traces.nearby import explanation_below, joined
from mining.traces.parser import Parsed, Parser, Severity, one
from mining.traces.python.exceptions import MESSAGE_CHARS, TYPE, Stated, exception_in
from mining.traces.python.traceback import read_chain
from mining.traces.quoting import is_prose, is_quoted_code, quotation_at
from mining.traces.telling_lines import reason_among

EXCEPTION = "exception"
DEVICE_ASSERT = "device-assert"
ERROR_LINE = "error-line"
USER = "user-pattern"

STATEMENTS = "traces/data/statements.toml"

_KNOWN = {kind: [entry["pattern"] for entry in entries] for kind, entries in knowledge(STATEMENTS).items()}
_THREAD = re.compile(
    r":? (?:(?:block|global id): \[[\d, ]+\], (?:thread|local id): \[[\d, ]+\]|Device-side) [Aa]ssertion "
)
_KERNEL = re.compile(r"(?<!\S)((?:[A-Z]:)?[^\s:]{1,300}):(\d{1,9}):(?: (.*))?")
_EXCEPTION_INSIDE = re.compile(rf"(?<![\w.])(?<!\*\*\*)({TYPE})(?:: +(\S.*)|\(['\"](.*))")
_WARNING = re.compile(r"Warning\b|(?<!NCCL )\bWARN(?:ING)?\b|\[W[: ]|\bwarning:")
_HARMLESS = re.compile("|".join(_KNOWN["harmless"]))
_RETRIED = re.compile("|".join(_KNOWN["retried"]))
# A scan reports every place at which a pattern could end, so a trigger leaves off a name of any length at its end.
_OPEN_END = re.compile(r"(?<!\\)\[[\w-]+\]\*\[[\w-]+\](\))$")
_LOGGED_FROM = re.compile(r"([\w./+-]{1,200}\.(?:cc|cpp|cu|h)):(\d{1,9})\] ?$")


def statement(format_name: str, line: Line, stated: Stated | str, last: Line | None = None) -> Trace:
    error_type, message = (None, stated) if isinstance(stated, str) else stated
    place = _LOGGED_FROM.search(line.prefix)
    return Trace(
        format=format_name,
        line_start=line.number,
        line_end=(last or line).number,
        error_line=line.number,
        error_type=error_type,
        message=message.strip()[:MESSAGE_CHARS],
        frames=(Frame(file=place[1], line=int(place[2])),) if place else (),
    )


def _explained(lines: Lines, trace: Trace, last: Line) -> tuple[Trace, Line]:
    below = explanation_below(lines, last)
    if not below:
        return trace, last
    if trace.format == ERROR_LINE and (reason := reason_among(below, last, lines)):
        trace = replace(trace, error_line=reason.number, message=f"{trace.message} {reason.text.strip()}")
    return replace(trace, detail=joined(each.text for each in below), line_end=below[-1].number), below[-1]


def _severity(lines: Lines, line: Line, start: int) -> Severity:
    """For a line on which an error's words begin at `start`."""
    if is_prose(lines, line, start):
        return "mentioned"
    is_warning = line.level in ("warning", "info") or _WARNING.search(line.text, 0, start + 20)
    return "handled" if is_warning or is_harmless(line.text) or _RETRIED.search(line.text, 0, 300) else "error"


def is_harmless(text: str) -> bool:
    return bool(_HARMLESS.search(text, 0, 300))


def parse_device_assert(lines: Lines, line: Line) -> Parsed | None:
    """A kernel's assertion, which every failing thread prints."""
    text = line.text[:MESSAGE_CHARS]
    thread = _THREAD.search(text)
    condition, is_whole, _ = text[thread.end() :].partition(" failed") if thread else ("", "", "")
    if not thread or not is_whole:
        return None
    last = line
    for below in lines.after(line):
        if condition not in below.text:
            break
        last = below
    kernel = _KERNEL.search(text, 0, thread.start() + 1)
    trace = Trace(
        format=DEVICE_ASSERT,
        line_start=line.number,
        line_end=last.number,
        error_line=line.number,
        message=text[kernel.start() if kernel else 0 : thread.end()].lstrip() + condition + " failed.",
        frames=(Frame((kernel[3] or "").rstrip(": ") or None, kernel[1], int(kernel[2])),) if kernel else (),
    )
    return one(trace, last)


def parse_exception(lines: Lines, line: Line) -> Parsed | None:
    """An exception whose traceback was left out, or that is quoted in a log message or a sentence."""
    if stated := exception_in(line.text):
        trace, last = read_chain(lines, line)
        if not trace.chain:
            trace = statement(EXCEPTION, line, Stated(stated.error_type, trace.message), last)
        is_warning = line.level in ("warning", "info")
        return one(trace, last, "handled" if is_warning else "error") if trace.message or trace.chain else None
    inside = _EXCEPTION_INSIDE.search(line.text, 0, MESSAGE_CHARS)
    if not inside or is_quoted_code(line):
        return None
    quoted = exception_in(quotation_at(line.text, inside.start()) or "")
    stated = quoted or Stated(inside[1], inside[2] or inside[3].rstrip("'\"),"))
    return one(*_explained(lines, statement(EXCEPTION, line, stated), line), _severity(lines, line, inside.start()))


def _parse_error_line(patterns: tuple[str, ...], lines: Lines, line: Line) -> Parsed | None:
    data = line.text.encode()
    found = _any_of(patterns).search(data)
    if not found or is_quoted_code(line) or _THREAD.search(line.text, 0, MESSAGE_CHARS):
        return None
    start = len(data[: found.start()].decode(errors="ignore"))
    severity = _severity(lines, line, start)
    quoted = quotation_at(line.text, start) if severity == "mentioned" else None
    trace = statement(ERROR_LINE, line, quoted or line.text[max(start - MESSAGE_CHARS // 2, 0) :])
    return one(trace, line, severity) if severity == "mentioned" else one(*_explained(lines, trace, line), severity)


@cache
def _any_of(patterns: tuple[str, ...]) -> Any:
    return compiled("|".join(f"(?:{pattern})" for pattern in patterns).encode())


def error_lines(gpu_patterns: Sequence[str]) -> Parser:
    """Reads the lines that match one of these patterns for GPU errors, or a known error of the system."""
    patterns = (*gpu_patterns, *_KNOWN["errors"])
    triggers = tuple(_OPEN_END.sub(r"\1", pattern) for pattern in patterns)
    return Parser(ERROR_LINE, triggers, partial(_parse_error_line, patterns))


def user_statement(line: Line) -> Trace:
    return statement(USER, line, exception_in(line.text) or line.text)


DEVICE_ASSERTS = Parser(DEVICE_ASSERT, (r"\] Assertion ", "Device-side assertion"), parse_device_assert)
EXCEPTIONS = Parser(
    EXCEPTION,
    (r"(\wError|Exception|Interrupt|NotMet|OutOfResources)(:|\(['\"]| \(see)", r"[a-z]\.[a-z_0-9]+\.[A-Z]\w+: "),
    parse_exception,
)
