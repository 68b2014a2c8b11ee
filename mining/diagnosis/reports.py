"""What holds only for reports: a person chose what to paste, and gave it a title."""

import re

from mining.diagnosis.candidates import Candidate
from mining.diagnosis.messages import headline
from mining.records import Role, Signature, Trace
from mining.text.lines import Lines
from mining.traces.python.pytest_tests import STOPPED

_ABOUT_A_HANG = re.compile(r"(?i)\b(?:hang(?:s|ing)?|hung|dead-?lock\w*|lock(?:s|ed)? ?-?up|freez\w+|stuck)\b")
_DISABLED = re.compile(r"\bDISABLED (test\S*) \(([\w.]+)\)")
_TITLE_BYTES = 2000
_WORD = re.compile(r"[a-z][a-z0-9_]{2,}")
_COMPARED_CHARS = 1000
# What an error gains if it has every word of a long title.
_TITLE_POINTS = 4


def is_snapshot(trace: Trace, title: str | None) -> bool:
    """Whether someone stopped a program to see where it was. That is no crash, nor is a pasted part of a run."""
    if trace.format == STOPPED or trace.error_type == "SIGINT":
        return True
    return not trace.error_type and not trace.message and bool(_ABOUT_A_HANG.search(title or ""))


def note_prominence(candidates: list[Candidate], title: str | None) -> None:
    """People paste noise around their error, but they paste the error with its stack, and name it in the title."""
    named = _words(title or "")
    for each in candidates:
        if not each.evidence.says_only_that:
            shared = named & _words(headline(each.trace))
            points = each.evidence.has_stack + round(_TITLE_POINTS * len(shared) / (len(named) + 2))
            each.evidence = each.evidence._replace(prominence=points)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_COMPARED_CHARS].lower()))


def stands_alone(candidate: Candidate, role: Role, signature: Signature) -> bool:
    """That two people's programs crashed, or that their builds failed, does not make it one problem."""
    is_only_status = role == "cause" and candidate.evidence.says_only_that
    return signature.is_bare_crash or (is_only_status and not candidate.identity.is_gpu)


def disabled_test(title: str | None, lines: Lines) -> str | None:
    """The test that an issue titled "DISABLED test_name (module.Class)" is about. A saved page has its title inside."""
    found = _DISABLED.search(title or lines.data[:_TITLE_BYTES].decode(errors="ignore"))
    return f"{found[2]}.{found[1]}" if found else None
