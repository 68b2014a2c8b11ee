"""Tells a gate: a step that does no work, and fails because tests that were allowed to go on had failed."""

import re
from itertools import takewhile

from mining.outline.steps import FailedStep
from mining.text.lines import Line, Lines
from mining.traces.nearby import behind

_SCRIPT_LINES = 60
_NAMES_GATE = re.compile(
    r"(?i)(?<![a-z])(?:gate(?:keeper)?|fail (?:the \w+ )?(?:if|on|when)"
    r"|(?:check|verify|evaluate|assert|enforce|propagate)[\W_]+(?:[a-z]+[\W_]+){0,2}?(?:results?|outcomes?|failures)"
    r"|(?:check|verify|propagate)[\W_]+(?:tests?|exit)[\W_]+(?:status|code))(?![a-z])"
)
# A shell's own words, which can only compare, print and leave.
_DOES_NO_WORK = re.compile(
    r"""\s*(?:$|#|(?:then|else|fi|false)\s*$|exit\b|echo [^|>;&`]*$|(?:el)?if \[(?!.* -[a-z] ))"""
)
_LEAVES = re.compile(r"\bexit\b|^\s*false\s*$")


def is_gate(step: FailedStep, lines: Lines) -> bool:
    """Its name says so, or its script has nothing in it that could fail by itself."""
    if _NAMES_GATE.search(step.name):
        return True
    script = _script(step, lines) or [step.name]
    return all(map(_DOES_NO_WORK.match, script)) and any(map(_LEAVES.search, script))


def _script(step: FailedStep, lines: Lines) -> list[str]:
    """As GitHub Actions echoes it, between the step's heading and its settings."""
    if step.first < 2 or "##[endgroup]" not in lines.at(step.first - 1).text:
        return []
    above = behind(lines, Line(step.first - 1, ""), _SCRIPT_LINES)
    echo = [line.text for line in takewhile(lambda line: "##[group]" not in line.text, above)]
    return list(takewhile(lambda text: not text.startswith("shell: "), reversed(echo)))
