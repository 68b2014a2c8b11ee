"""Errors that come as one line with no stack: exceptions, assertions, GPU errors and users' own patterns."""

import re
from collections.abc import Sequence

from mining.records import Frame, Trace
from mining.text.lines import Line, Lines
from mining.traces.parser import Parsed, Parser, Standing, one
from mining.traces.python.exceptions import MESSAGE_CHARS, TYPE, Stated, exception_in
from mining.traces.python.traceback import read_chain

EXCEPTION = "exception"
DEVICE_ASSERT = "device-assert"
GPU_LINE = "gpu-error"
USER = "user-pattern"

_KERNEL_ASSERTION = re.compile(
    r"([^\s:]{1,300}):(\d{1,9}): (.{0,1500}?):? (?:block: \[[\d, ]+\], thread: \[[\d, ]+\]|global id: \[[\d, ]+\], local id: \[[\d, ]+\]"
    r"|Device-side) [Aa]ssertion (.{1,500}?) failed"
)
_EXCEPTION_INSIDE = re.compile(rf"(?<![\w.])({TYPE})(?:: +(\S.*)|\((['\"].*))")
_PROGRESS_BAR = re.compile(r"\d%\|[^|]{0,200}\| *[\d.]+\w?/[\d.]+\w? \[[^\]]{0,200}\]")
_SOURCE = re.compile(
    r"\s*(?:[-+>] +|\d+ +\|? *|-+> *\d+ +)?(?:(?:raise|throw|except|catch|case|return|elif|def|class|import|from|assert|static|const|echo|grep)\b"
    r"|(?:if|while|switch) ?\(|if .*:$|with .*:$|#\s*(?:define|if|include)|//|/\*|\* @|@\w|[\w.]+ [-+|]?= |(?:[\w.]+\.)?(?:f?printf?|log\w*|warn\w*|assert\w+|error|raises|skip\w*)\()"
    r"|.*(?:\);|[{\\])$"
)
_PROSE = re.compile(
    r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|I'm|I've|anyone|[Ss]eems?|getting|encounter(?:s|ing)?|results in|fails with|crashes|[Ww]hen \w+ing)\b|^#+ |^\s*[-*] \S|^\|.*\|$"
)
_WARNING = re.compile(r"\w*Warning: |\bWARN(?:ING)?\b|\[W[: ]|\b[Ww]arning:")
_TEST_RESULT = re.compile(
    r"\b(?:SKIPPED|XFAIL|XPASS|PASSED|skipped|expected failure)\b|\.\.\. ok$|\[ +(?:OK|RUN) +\]|::test"
)
_LOGGED_FROM = re.compile(r"([\w./+-]+\.(?:cc|cpp|cu|h)):(\d{1,9})\] ?$")
_NCCL_WARNING = re.compile(r"NCCL WARN ")


def _statement(format_name: str, line: Line, stated: Stated | None = None, last: Line | None = None) -> Trace:
    place = _LOGGED_FROM.search(line.prefix)
    return Trace(
        format=format_name,
        line_start=line.number,
        line_end=(last or line).number,
        error_line=line.number,
        error_type=stated.error_type if stated else None,
        message=(stated.message if stated else _without_progress(line.text))[:MESSAGE_CHARS],
        frames=(Frame(file=place[1], line=int(place[2])),) if place else (),
    )


def _without_progress(text: str) -> str:
    """What follows the last progress bar, to which an error from another thread gets glued."""
    bars = list(_PROGRESS_BAR.finditer(text)) if "%|" in text else []
    return (text[bars[-1].end() :] if bars else text).strip()


def _is_quoted(line: Line) -> bool:
    return bool(_SOURCE.match(line.text[:MESSAGE_CHARS]) or _TEST_RESULT.search(line.text))


def _standing(line: Line, otherwise: Standing) -> Standing:
    if line.level in ("warning", "info") or (
        _WARNING.search(line.text, 0, 400) and not _NCCL_WARNING.search(line.text)
    ):
        return "survived"
    return otherwise


def parse_device_assert(lines: Lines, line: Line) -> Parsed | None:
    """A kernel's assertion, which every failing thread prints."""
    found = _KERNEL_ASSERTION.search(line.text, 0, 3000) if " failed" in line.text else None
    if not found:
        return None
    last = line
    for below in lines.after(line):
        if found[4] in below.text:
            last = below
        elif below.text:
            break
    trace = Trace(
        format=DEVICE_ASSERT,
        line_start=line.number,
        line_end=last.number,
        error_line=line.number,
        message=found[0] + ".",
        frames=(Frame(found[3] or None, found[1], int(found[2])),),
    )
    return one(trace, last)


def parse_exception(lines: Lines, line: Line) -> Parsed | None:
    """An exception whose traceback was left out, or that is quoted in a log message or a sentence."""
    if stated := exception_in(line.text):
        trace, last = read_chain(lines, line)
        if not trace.message and not trace.chain:
            return None
        return one(
            trace if trace.chain else _statement(EXCEPTION, line, Stated(stated.error_type, trace.message), last),
            last,
            _standing(line, "stated"),
        )
    inside = _EXCEPTION_INSIDE.search(line.text, 0, MESSAGE_CHARS)
    if not inside or _is_quoted(line):
        return None
    lead = _without_progress(line.text[: inside.start()])
    is_logged = line.level in ("error", "fatal") or not re.search(r"[a-z]{2} [a-z]{2}", lead)
    stated = Stated(
        inside[1], (inside[2] or inside[3]).strip("'\"`)") if lead.endswith(("'", '"', "`")) or inside[3] else inside[2]
    )
    return one(
        _statement(EXCEPTION, line, stated), line, _standing(line, "stated" if is_logged and inside[2] else "guessed")
    )


def parse_gpu_line(_lines: Lines, line: Line) -> Parsed | None:
    if _is_quoted(line):
        return None
    is_prose = not line.prefix.strip("> ") and _PROSE.search(line.text, 0, MESSAGE_CHARS)
    return one(_statement(GPU_LINE, line), line, "guessed" if is_prose else _standing(line, "stated"))


def gpu_line_parser(patterns: Sequence[str]) -> Parser:
    """Reads lines that match any of the patterns as GPU errors."""
    return Parser(GPU_LINE, (*patterns, "INTERNAL ASSERT FAILED"), parse_gpu_line)


def user_statement(line: Line) -> Trace:
    return _statement(USER, line, exception_in(line.text))


DEVICE_ASSERTS = Parser(DEVICE_ASSERT, (r"\] Assertion ", "Device-side assertion"), parse_device_assert)
EXCEPTIONS = Parser(
    EXCEPTION, (r"(\wError|Exception|Interrupt|NotMet|OutOfResources)(:|\(['\"]| \(see)",), parse_exception
)
