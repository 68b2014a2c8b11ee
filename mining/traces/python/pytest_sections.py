"""The part of pytest's report that shows one failure, in every `--tb` style.

A run can hold thousands, mostly quoted source, so a section is searched as one string and never line by line.
"""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mining.records import Frame, Trace
from mining.text.lines import Line, Lines, read_quoted
from mining.traces.parser import Finding, Parsed, Parser, one
from mining.traces.python.exceptions import MESSAGE_CHARS, MESSAGE_LINES, TYPE, Stated, exception_in, without_advice
from mining.traces.python.frames import frame_in
from mining.traces.python.traceback import MOST_FRAMES, MOST_LINKS, TRACEBACK, read_chain

FORMAT = "pytest"
STRICT_XPASS = "XPASS(strict)"
# A parameter's repr can spread a title over lines.
_TITLE_LINES = 40
_REMEMBERED_CHARS = 8000
_MARKED_CHARS = 40_000

_TITLE = re.compile(r"_+ (?!_ )(.*\S) _+$")
_OPEN_TITLE = re.compile(r"_ (?!_ )(\S*(?:[Tt]est|ERROR at).*)")
_PHASE = re.compile(r"ERROR (?:at (?:setup|teardown|call) of|collecting) ")
# Every pattern starts with a line break, which lets the regex engine skip ahead natively.
_SECTION_END = r"_+ (?!_ )(?:[^\n]* _+$|\S*[Tt]est)|={3,} [^\n]+ ={3,}$|!{3,} |-+ (?:generated xml|coverage: )"
_CAPTURED = r"-{3,} Captured [^\n]+ -{3,}$"
_RULE = re.compile(f"\n(?=[_=!-])(?:{_SECTION_END}|({_CAPTURED}))".encode(), re.MULTILINE)
_EVENT = re.compile(
    r"\n(?:(E(?: .*+)?(?:\n\n?E(?: .*+|(?=\n|\Z)))*)(?=\n|\Z)"
    r"|(?=\S)((?:[A-Z]:)?[^\s:]++):(\d{1,9}):(?: in (\S+)| ?[\w.]* ?)(?=\n|\Z))"
)
_DEFINITION = re.compile(r"\n[ >] +(?:async )?def (\w+)")
_WORKER = re.compile(r"\n\[(gw\d+)\] ")
_CRASHED = re.compile(r"worker '\w+' crashed while running '(.*)'$")
_MARKED = re.compile(r"\s*E(?: +(.*)|$)")
_ONE_LINE = re.compile(rf"((?:[A-Z]:)?[^\s:]+\.py):(\d{{1,9}}): ((?:{TYPE}|Failed)(?::.*)?|assert .*)$")


class Link(NamedTuple):
    """One exception of a section; `line` counts from the section's title."""

    line: int
    stated: Stated
    frames: tuple[Frame, ...]


def parse_section(lines: Lines, line: Line) -> Parsed | None:
    title = _title(lines, line)
    if not title:
        return None
    name, title_end = title
    body, body_end, end = _section(lines, title_end.number)
    links = _remembered_links(body) if len(body) <= _REMEMBERED_CHARS else _links(body)
    if links:
        traces = [_trace(link, line.number, end, title_end.number, name) for link in links[:-1]]
        trace, last = _trace(links[-1], line.number, end, title_end.number, name, tuple(traces)), body_end
    elif other := _unmarked(lines, line.number, title_end, body, name, end):
        trace, last = other[0], other[1].number
    else:
        return None
    worker, crash = _WORKER.match(body), None if links else _CRASHED.search(trace.message)
    if crash:
        # xdist titles the section with the test's file.
        trace.test_id = crash[1]
    return Parsed((Finding(trace, "fatal", "that" if crash else "why", f"{worker[1]} " if worker else ""),), last)


def _title(lines: Lines, line: Line) -> tuple[str, Line] | None:
    if whole := _TITLE.match(line.text):
        return whole[1], line
    if opening := _OPEN_TITLE.match(line.text):
        parts = [opening[1]]
        for below in islice(lines.after(line), _TITLE_LINES):
            parts.append(below.text)
            if below.text.endswith(" _"):
                return "\n".join(parts)[:-2], below
    return None


def _section(lines: Lines, title: int) -> tuple[str, int, int]:
    """The body under a title, with a break before each line; its last line; and that of its captured output."""
    data, start = lines.data, lines.end_of(title)
    rule = _RULE.search(data, start)
    body_end = rule.start() if rule else len(data)
    while rule and rule[1]:
        rule = _RULE.search(data, rule.end())
    body = data[start:body_end].decode(errors="replace")
    last = title + body.count("\n")
    return body, last, last + data.count(b"\n", body_end, rule.start() if rule else len(data))


def _links(body: str) -> list[Link]:
    links: list[Link] = []
    frames: list[Frame] = []
    entry_start = counted = line = 0
    for event in _EVENT.finditer(body):
        marked, file, number, function = event.groups()
        if marked is None:
            definition = None if function else _DEFINITION.search(body, entry_start, event.start())
            frame = Frame(function or (definition[1] if definition else None), file, int(number))
            entry_start = event.end()
            # The long style names the raising line's place after the error.
            if links and not frames and not function and not event[0].rstrip().endswith(":"):
                links[-1] = Link(links[-1].line, links[-1].stated, (frame, *links[-1].frames))
            else:
                frames.append(frame)
        elif len(links) < MOST_LINKS:
            line += body.count("\n", counted, event.start() + 1)
            counted = event.start() + 1
            own, *quoted = _marked_errors(marked[:_MARKED_CHARS])
            links += [link._replace(line=line + link.line) for link in quoted]
            links.append(Link(line + own.line, own.stated, (*own.frames, *frames[: -MOST_FRAMES - 1 : -1])))
            frames = []
    return links


# A test that stays broken fails in the same words every night: this saves 2% of diagnosing the CuPy history.
_remembered_links = lru_cache(maxsize=4096)(_links)


# This cache saves 9% of diagnosing the CuPy history.
@lru_cache(maxsize=1024)
def _marked_errors(block: str) -> tuple[Link, ...]:
    """The error in a run of "E" lines, then those of a traceback that it quotes. Lines count from the run's first."""
    texts = [text[1:].strip() for text in block.split("\n", MESSAGE_LINES)[:MESSAGE_LINES]]
    # A SyntaxError shows its place first.
    place = frame_in(texts[0])
    skipped = next((index for index, text in enumerate(texts) if exception_in(text)), 0) if place else 0
    first, *rest = texts[skipped:]
    stated = exception_in(first, under_stack=True) or Stated(
        "AssertionError" if first.startswith("assert") else "Failed", first
    )
    message = "\n".join([stated.message, *without_advice(rest)]).strip()[:MESSAGE_CHARS]
    own = Link(skipped, Stated(stated.error_type, message), (place,) if place else ())
    above, header, below = block.partition(TRACEBACK)
    quoted = _quoted_links(header + below.replace("\nE", "\n")) if header else ()
    return (own, *(link._replace(line=link.line + above.count("\n")) for link in quoted))


def _quoted_links(traceback: str) -> list[Link]:
    quoted = read_quoted(traceback)
    trace = read_chain(quoted, quoted.at(1)).trace
    return [
        Link(quoted.source_number(link.error_line) - 1, Stated(link.error_type, link.message), link.frames)
        for link in (*trace.chain, trace)
        if link.error_type
    ]


def _trace(link: Link, start: int, end: int, base: int, name: str | None, chain: tuple[Trace, ...] = ()) -> Trace:
    return Trace(
        format=FORMAT,
        line_start=start,
        line_end=end,
        error_line=base + link.line,
        error_type=link.stated.error_type,
        message=link.stated.message,
        frames=link.frames,
        test_id=_PHASE.sub("", name) if name and name.startswith("ERROR") else name,
        chain=chain,
    )


def _unmarked(lines: Lines, start: int, title: Line, body: str, name: str, end: int) -> tuple[Trace, Line] | None:
    """A section with no "E" line: `--tb=native`, a strict XPASS, a crashed worker or `pytest.fail(pytrace=False)`."""
    below = (line for line in islice(lines.after(title), 6) if line.number <= end)
    first = next((line for line in below if line.text and not line.text.startswith("[gw")), None)
    if first is None or not re.search(r"[Tt]est|^ERROR ", name):
        return None
    if TRACEBACK in body:
        found, last = read_chain(lines, first)
        if found.error_type and last.number <= end:
            link = Link(found.error_line, Stated(found.error_type, found.message), found.frames)
            return _trace(link, start, end, 0, name, found.chain), last
    text = first.text.strip()
    if text.startswith(f"[{STRICT_XPASS}]"):
        stated = Stated(STRICT_XPASS, text.partition("]")[2].strip())
    else:
        stated = exception_in(text) or Stated("Failed", text[:MESSAGE_CHARS])
    return _trace(Link(first.number, stated, ()), start, end, 0, name), first


def parse_fragment(lines: Lines, line: Line) -> Parsed | None:
    """An error with no title above it: a conftest error, `--tb=line`, or a report whose head is cut off."""
    if short := _ONE_LINE.match(line.text):
        stated = _marked_errors("E " + short[3])[0].stated
        link = Link(line.number, stated, (Frame(None, short[1], int(short[2])),))
        return (
            one(_trace(link, line.number, line.number, 0, None), line, "fatal")
            if short[3] != stated.error_type
            else None
        )
    marked = _MARKED.match(line.text)
    if not marked or not (exception_in(marked[1] or "") or (marked[1] or "").startswith(("assert ", "Failed: "))):
        return None
    block, last = [line.text.strip()], line
    for below in lines.after(line):
        # Some services put an empty line after every line.
        if not _MARKED.match(below.text) and (below.text or not block[-1]):
            break
        block.append(below.text.strip())
        last = below if below.text else last
    own, *quoted = _marked_errors("\n".join(block)[:_MARKED_CHARS])
    frames, first = _frames_above(lines, line)
    for below in islice(lines.after(last), MESSAGE_LINES):
        if short := _ONE_LINE.match(below.text):
            frames, last = (Frame(None, short[1], int(short[2])), *frames), below
        if short or _MARKED.match(below.text):
            break
    chain = tuple(_trace(link, first.number, last.number, line.number, None) for link in quoted)
    return one(_trace(own._replace(frames=frames), first.number, last.number, line.number, None, chain), last, "fatal")


def _frames_above(lines: Lines, line: Line) -> tuple[tuple[Frame, ...], Line]:
    frames: list[Frame] = []
    first, gap = line, 0
    for above in islice(lines.before(line), MOST_FRAMES):
        if frame := frame_in(above.text):
            frames.append(frame)
            first, gap = above, 0
        elif (gap := gap + 1) > 3 or _MARKED.match(above.text):
            break
    return tuple(frames), first


SECTION = Parser(FORMAT, (r"[^_\s] _+$", r"(^|\s)_ (ERROR at|[\w.]*[Tt]est)"), parse_section)
FRAGMENT = Parser(
    FORMAT,
    (r"(^|\W)E +([\w.]*(Error|Exception|Exit|Failed)|assert )", r"\.py:\d+: ([\w.]*(Error|Exception|Failed):|assert )"),
    parse_fragment,
)
