"""The line that states a Python exception, and the lines that carry its message on."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from mining.text.lines import Line, Lines

MESSAGE_LINES = 12
MESSAGE_CHARS = 4000
# How far below an exception its telling line may lie: Triton quotes source first, and TensorFlow a stack.
_TRITON_LINES = 40
_GRAPH_LINES = 400

_MODULES = r"(?:(?:[A-Za-z_]\w{0,60}|<locals>)\.){0,12}"
_ENDINGS = "Error|Exception|Exit|Interrupt|Failure|Fault|Timeout|Expired|NotFound|NotMet|Iteration|OutOfResources"
# A name that can only be an exception's.
TYPE = rf"{_MODULES}(?:(?:_?[A-Z]\w{{0,60}}?)(?:{_ENDINGS})|Exception|OutOfResources)"
_TAIL = r"(?:\((?!see )[\w.]+\)| \(see above for traceback\))?(?::(?!:)\s*(.*)|$)"
_CERTAIN = re.compile(rf"\s*({TYPE}|(?:[a-z_]\w{{0,60}}\.){{2,12}}[A-Z][a-z]\w*(?=: )){_TAIL}", re.DOTALL)
# Any class can be raised, so directly under a stack the shape is enough. Bazel's Starlark says "Error in NAME".
_POSSIBLE = re.compile(
    rf"\s*((?:\w{{1,60}}\.){{1,12}}(?:_?[A-Z]\w*|\w{{0,20}}error|timeout)|_?(?:[A-Z]+[a-z\d]+){{2,9}}"
    rf"|error|Error(?: in \w+)?|Fail|Failed|Unsupported|Empty|Skipped){_TAIL}",
    re.DOTALL,
)

# Ends a message, whatever came before.
_OTHER_OUTPUT = re.compile(
    r"\s*(?:File \"|(?:Original )?Traceback|During handling|The above exception|To execute this test"
    r"|Stack trace|\[bt\]|frame #\d|Exception raised from|C\+\+ (?:Call ?[Ss]tack|Traceback)|\d+: (?:0x|\w+::)|#\d+ "
    r"|Exception in thread|at [\w$.]+\(|[-=_*#~+]{4,}|#+ \w|\*\*\w|\$ |>>> |(?:FAILED|ERROR|PASSED) \S+::|[\s^~]+$"
    r"|.{0,400}(?: block: \[|\d%\|))"
)
# Carries a message on, though the line before looked complete.
_CARRIES_ON = re.compile(
    r"\s*(?:nccl\w+Error: |Last error:|Search for `|Original error|Error(?: message)?: |\(\d\) \w|\[\[)"
)
_ADVICE = re.compile(
    r"\s*(?:(?:CUDA|HIP) kernel errors might|For debugging consider"
    r"|Compile with `?TORCH_USE|Device-side assert\w+ [tw])"
)
_GRAPH_ERROR = re.compile(r"(?:Graph execution error|in (?:user|converted) code):$")
_GRAPH_STACK = re.compile(r"\s*(?:File \"|Detected at node|Node: |<ipython|\S+\.py:\d+ |\d root error|$)")
_LONGEST_LIST_OF_RANKS = 100
_GROUP_MARGIN = re.compile(r"\s*\| ?")


class Stated(NamedTuple):
    error_type: str
    message: str


def exception_in(text: str, *, under_stack: bool = False) -> Stated | None:
    if ":" not in text and " " in text.strip():
        return None
    found = _CERTAIN.match(text) or (_POSSIBLE.match(text) if under_stack else None)
    return Stated(found[1], found[2] or "") if found else None


def ungrouped(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines without the margin that an exception group draws."""
    for line in lines:
        margin = _GROUP_MARGIN.match(line.text) if "|" in line.text else None
        yield line._replace(text=line.text[margin.end() :]) if margin else line


def indent_of(text: str) -> int:
    return len(text) - len(text.lstrip())


def _is_open(message: str) -> bool:
    """Whether a message promises more on the next line."""
    return not message or message.endswith((":", ",", "(", '"""'))


def whole_message(lines: Lines, line: Line, stated: Stated) -> tuple[str, Line]:
    """The message that starts on `line`, and its last line."""
    if stated.error_type.endswith("CompilationError") and (found := _under_caret(lines, line)):
        return found.text.strip()[:MESSAGE_CHARS], found
    if _GRAPH_ERROR.search(stated.message) and (found := _under_graph_stack(lines, line)):
        return f"{stated.message}\n{found.text.strip()}"[:MESSAGE_CHARS], found
    if not stated.message and stated.error_type.endswith("ChildFailedError"):
        return "", _end_of_frame(lines, line)
    parts, last = [stated.message], line
    # "KeyboardInterrupt" is complete; "AssertionError:" is not.
    wants_more = _is_open(stated.message) and (bool(stated.message) or line.text.endswith(":"))
    for below in islice(ungrouped(lines.after(line)), MESSAGE_LINES):
        if not below.text and wants_more:
            continue
        if not _belongs(below, line, wants_more):
            break
        last = below
        if not _ADVICE.match(below.text):
            parts.append(below.text.strip())
            wants_more = _is_open(below.text)
    return "\n".join(parts).strip()[:MESSAGE_CHARS], last


def _end_of_frame(lines: Lines, line: Line) -> Line:
    """A launcher lists its failed ranks between two rules. A rank's own traceback in there is read by itself."""
    listed = takewhile(lambda each: "Traceback" not in each.text, islice(lines.after(line), _LONGEST_LIST_OF_RANKS))
    return next(islice((each for each in listed if each.text.startswith("=====")), 1, None), line)


def without_advice(texts: list[str]) -> list[str]:
    """The lines of a message whose extent is known, up to a quoted stack or the hints that PyTorch appends."""
    kept = takewhile(
        lambda text: not text.startswith(("To execute this test", 'File "', "Exception raised from")), texts
    )
    return [text for text in kept if text and not _ADVICE.match(text)]


def _belongs(below: Line, first: Line, wants_more: bool) -> bool:
    if not below.text or _OTHER_OUTPUT.match(below.text) or len(below.prefix) > len(first.prefix) + 2:
        return False
    if wants_more or _CARRIES_ON.match(below.text) or _ADVICE.match(below.text):
        return True
    return indent_of(below.text) > indent_of(first.text) and not _CERTAIN.match(below.text)


def _under_caret(lines: Lines, line: Line) -> Line | None:
    """Triton quotes the kernel's source, points at the fault and only then says what it is."""
    below = [later for later in islice(ungrouped(lines.after(line)), _TRITON_LINES) if later.text]
    for above, found in pairwise(below):
        if _OTHER_OUTPUT.match(found.text) and "Traceback" in found.text:
            break
        if above.text.strip() == "^":
            return None if _OTHER_OUTPUT.match(found.text) else found
    return None


def _under_graph_stack(lines: Lines, line: Line) -> Line | None:
    """TensorFlow prints where the failing node was defined, then what went wrong in it."""
    after_frame = False
    for below in islice(ungrouped(lines.after(line)), _GRAPH_LINES):
        if _CERTAIN.match(below.text):
            return None if _GRAPH_ERROR.search(below.text) else below
        if _GRAPH_STACK.match(below.text):
            after_frame = bool(below.text) and not below.text.lstrip().startswith(("Node", "Detected"))
        elif (after_frame and indent_of(below.text)) or (after_frame and "(" in below.text[:60]):
            after_frame = False
        else:
            return below
    return None
