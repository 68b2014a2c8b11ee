"""JavaScript errors as V8 prints them, in Node and in browsers."""

import re

from mining.records import Frame
from mining.traces.languages.managed import Dialect
from mining.traces.nearby import frame_of
from mining.traces.parser import Parser

_FRAME = re.compile(
    r"(?:^|\s)at (?:async )?(?:(?P<function>(?:new )?[^\s(]++(?: \[as [^\]]++\])?|\S+ function\)) \(|(?=[/\w<.]))"
    r"(?:(?P<file>(?:[^\s():]|:(?!\d)| (?!at )|\(x86\)){1,300}+):(?P<line>\d{1,9}):\d++\)?|(?:native|<anonymous>)\))"
    r"(?: \{| <- .*)?$"
)
_HEADING = re.compile(
    r"(?<![\w.'\"`])(?P<type>(?:[A-Z]\w{0,60})?(?:Error|Exception))(?: \[\w+\])?(?::(?: (?P<message>.*)|$)|$)"
)


def _frame(text: str) -> Frame | None:
    found = _FRAME.search(text) if "at " in text else None
    # "at 10:00:00" is a time.
    return frame_of(found) if found and not (found["file"] or "").rpartition(" ")[2].isdigit() else None


JAVASCRIPT = Dialect(
    "javascript",
    _HEADING,
    _frame,
    filler=re.compile(r"^\.\.\. \d+ lines matching|^at \S|^From previous event:"),
    cause=re.compile(r"^\[cause\]: |^Caused by: "),
)
ERROR = Parser("JavaScript", (r"(Error|Exception)(:| \[|\r?$)", r"\.[cm]?[jt]sx?:\d+:\d+\)"), JAVASCRIPT.parse)
