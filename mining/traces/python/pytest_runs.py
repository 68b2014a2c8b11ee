"""The runs of pytest in a log, as its banners divide them."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from mining.text.lines import Lines
from mining.text.scanner import Scanner

_START = "test session starts"
_HEADINGS = "FAILURES|ERRORS|RERUNS|X?PASSES|XFAILURES|short test summary info"
_BANNER = re.compile(rf"={{3,}} ({_START}|{_HEADINGS}) ={{3,}}$")
_TOTALS = re.compile(
    r"(?:=+ )?((?:\d+ [a-z]+(?: [a-z]+)?, )*\d+ [a-z]+(?: [a-z]+)?|no tests ran)"
    r" in [\d.]+ ?s(?:econds)?\b[\s():\d=,a-z]*$"
)
_COUNTED = re.compile(r"passed|failed|error|skipped|deselected|warning|no tests ran")
# xdist has such a banner only when it gives up on its crashed workers.
_CUT_SHORT = re.compile(
    r"[!=]{3,} (Interrupted: .*?|KeyboardInterrupt|stopping after \d+ failures?|\S*Exit: .*?|xdist: .*?) [!=]{3,}$"
)
SCANNER = Scanner(
    [
        [
            f"= ({_START}|{_HEADINGS}) =",
            r"(ed|errors?|warnings?|rerun|ran) in \d+\.\d+ ?s",
            r"! (Interrupted:|KeyboardInterrupt|stopping after|\S*Exit:)|= xdist: ",
        ]
    ]
)


@dataclass(slots=True)
class Run:
    """From one "test session starts" to the next. The lines above the first are a run too, which has not `started`."""

    first: int
    last: int = 0
    started: bool = True
    # The headings of its report, by line.
    headings: dict[int, str] = field(default_factory=dict)
    totals: dict[int, str] = field(default_factory=dict)
    # Why pytest gave up before its last test, by line.
    cut_short: dict[int, str] = field(default_factory=dict)

    @property
    def has_ended(self) -> bool:
        return bool(self.totals or self.cut_short) or "short test summary info" in self.headings.values()

    def heading_over(self, number: int) -> str | None:
        numbers = sorted([*self.headings, *self.totals])
        at = bisect_left(numbers, number)
        return self.headings.get(numbers[at - 1]) if at else None


def pytest_runs(lines: Lines) -> list[Run]:
    runs = [Run(1, started=False)]
    for number in lines.hits(SCANNER)[0].tolist():
        text = lines.at(number).text.strip()
        banner = _BANNER.search(text)
        if banner and banner[1] == _START:
            runs[-1].last = number - 1
            runs.append(Run(number))
        elif banner:
            runs[-1].headings[number] = banner[1]
        elif (totals := _TOTALS.match(text)) and _COUNTED.search(totals[1]):
            if runs[-1].totals:
                # With -q a run has no opening banner.
                runs[-1].last = max(runs[-1].totals)
                runs.append(_split_off(runs[-1]))
            runs[-1].totals[number] = totals[1]
        elif reason := _CUT_SHORT.match(text):
            runs[-1].cut_short[number] = reason[1]
    runs[-1].last = len(lines)
    return runs


def _split_off(run: Run) -> Run:
    """The run that has begun, unannounced, after the end of this one."""
    later = Run(run.last + 1, started=False)
    for ours, theirs in ((run.headings, later.headings), (run.cut_short, later.cut_short)):
        theirs.update({number: ours.pop(number) for number in list(ours) if number > run.last})
    return later
