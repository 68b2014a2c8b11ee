"""Each error that could be a document's cause, with its place in the outline and the evidence that it has by itself."""

import re
from dataclasses import dataclass
from typing import Literal

from mining.diagnosis.assessing import Assessor
from mining.diagnosis.evidence import Evidence, Kind
from mining.diagnosis.messages import headline, parts_of
from mining.outline.outline import Outline
from mining.outline.spans import Span
from mining.outline.steps import FailedStep
from mining.records import Identity, Trace
from mining.text.lines import Line, Lines
from mining.traces import statements
from mining.traces import telling_lines as telling
from mining.traces.findings import FINDING, as_finding
from mining.traces.parser import Finding

WARNING = "it was a warning, or was handled"
# Only those lines that become rows are identified.
_UNREAD = Identity(category="")
_KIND_OF_LINE: dict[telling.Kind, Kind] = {
    "status": "status",
    "summary": "summary",
    "complaint": "complaint",
    "death": "death",
    "check": "check",
    "error": "labelled",
    "finding": "labelled",
    "mismatch": "labelled",
}
_LONGEST_REPLAY = 30
# As perror() prints it. A builder's and a runner's status may follow.
_SYSTEM_ERROR = re.compile(r"[\w./-]+: .+: (?:No|Not|Is|Invalid|Operation|File|Directory)(?: [a-z]+)+$")
_ENDING_LINES = 3
SOFT_ASSERTIONS = ("gtest", "catch2", "boost-test", "doctest", "xctest", "tap")
_FOLLOWING_FORMATS = ("timeout", "lost-runner", "ci")
_ABORT = re.compile(r"(?i)abort(?!ing due|ed!)|abrt|terminate called|assert|^STOP |exitcode: -6|\b(?:134|signal 6)\b")
_PEERS_CODES = ("nccl:TIMEOUT", "nccl:REMOTE_ERROR")


@dataclass(slots=True, eq=False)
class Candidate:
    trace: Trace
    identity: Identity
    evidence: Evidence
    process: str = ""
    # Where it lies: the failed step, the test that printed it or that it reports on, and the build target that failed.
    step: FailedStep | None = None
    test: Span | None = None
    target: Span | None = None
    # The further cases of one check that gave the same wrong result.
    further_cases: int = 0

    @property
    def counts_as_failed(self) -> bool:
        """It is in a failed step, and nothing excuses it."""
        return not self.evidence.excuse and bool(self.step or self.evidence.step == "first_failed")

    @property
    def opens_target(self) -> bool:
        return bool(self.target and self.target.first == self.trace.line_start)

    @property
    def names_target(self) -> bool:
        """It is the line on which a builder says which target failed, above that target's output."""
        return (
            self.opens_target and bool(self.target and self.target.stage) and self.evidence.kind in ("status", "check")
        )

    @property
    def is_loose_error(self) -> bool:
        """Only its label speaks for it, and healthy programs print such lines too."""
        return self.evidence.kind == "labelled" and not (self.evidence.is_final or self.target or self.test)

    @property
    def is_worded_error(self) -> bool:
        """A line that calls itself an error, and says more than that something failed."""
        said = self.evidence
        return (
            said.kind == "labelled" and said.is_marked and not telling.is_vague(self.trace.message, most_other_words=2)
        )

    @property
    def is_assertion(self) -> bool:
        """A test framework's, after which the program goes on."""
        return self.trace.format in SOFT_ASSERTIONS and self.evidence.states_error

    @property
    def is_abort(self) -> bool:
        """Of the ways to die, the one that a program chooses."""
        return bool(_ABORT.search(headline(self.trace), 0, 300))

    @property
    def is_shells_crash(self) -> bool:
        """A shell says so only once the program has ended."""
        return self.trace.format == "shell" and self.evidence.kind == "death"

    @property
    def is_item(self) -> bool:
        """One of the findings or wrong results that a tool lists, going on after each."""
        return self.trace.format in (FINDING, telling.MISMATCH)


def start_of(candidate: Candidate) -> int:
    return candidate.trace.line_start


def candidates_of(findings: list[Finding], outline: Outline, known: Assessor) -> list[Candidate]:
    candidates = [_of_finding(finding, known.identity(finding.trace), outline) for finding in findings]
    _place_by_stack(candidates)
    return candidates


def placed(trace: Trace, identity: Identity, evidence: Evidence, process: str, outline: Outline) -> Candidate:
    step, test, target, excuse = outline.failed_step_at(trace.error_line), None, None, ""
    if trace.test_id and evidence.is_final:
        test = Span(trace.line_start, trace.line_end, trace.test_id, "failed")
    elif test := outline.test_at(trace.line_start, process):
        excuse = "the test that printed it passed" if test.result == "passed" else ""
    elif builders := outline.builders.around(trace.line_start, process):
        excuse = "the build that printed it passed" if any(each.result == "passed" for each in builders) else ""
        target = next((each for each in builders if each.result == "failed"), None)
    if excuse and not evidence.excuse:
        evidence = evidence._replace(excuse=excuse)
    if step and 0 < step.exit < trace.line_start:
        kind = "status" if evidence.is_line else evidence.kind
        evidence = evidence._replace(kind=kind, is_after_exit=True)
    if outline.failed_steps and step != (first := outline.failed_steps[0]):
        earlier: Literal["gated", "passed_earlier"] = "gated" if outline.fails_at_gate else "passed_earlier"
        evidence = evidence._replace(step=earlier if trace.error_line < first.first else "other")
    return Candidate(trace, identity, evidence, process, step, test, target)


def line_candidate(told: telling.TellingLine, lines: Lines, outline: Outline) -> Candidate:
    line, kind, trace = told.line, _KIND_OF_LINE[told.kind], told.trace(lines)
    if kind == "complaint" and _is_commands_error(line, lines, outline):
        kind = "labelled"
    elif kind == "labelled" and told.kind == "error" and telling.is_only_header(trace):
        kind = "complaint"
    if told.kind == "finding" and not lines.is_report:
        trace = as_finding(trace, lines)
    is_marked = told.kind != "complaint" and told.is_marked
    evidence = Evidence(kind, is_line=True, is_final=told.kind in ("check", "finding", "mismatch"), is_marked=is_marked)
    if kind == "labelled" and not evidence.is_final:
        is_over_traceback = lines.holds(b"Traceback (", trace.line_end + 1, trace.line_end + 1)
        evidence = evidence._replace(points_elsewhere=is_over_traceback or "waited" in parts_of(trace))
    return placed(trace, _UNREAD, evidence, line.process, outline)


def _is_commands_error(complaint: Line, lines: Lines, outline: Outline) -> bool:
    """A builder has replayed it, or a program has signed it with the system's reason just as its step ends."""
    if any(map(_is_replay, outline.builders.around(complaint.number, complaint.process))):
        return True
    step = outline.failed_step_at(complaint.number)
    end = (step.exit or step.last) if step else len(lines) + 1
    return bool(_SYSTEM_ERROR.match(complaint.text, 0, 1000)) and 0 <= end - complaint.number <= _ENDING_LINES


def _is_replay(builder: Span) -> bool:
    """A builder that shows only what its failed command printed has labelled that as the error."""
    return builder.result == "failed" and bool(builder.stage) and builder.last - builder.first <= _LONGEST_REPLAY


def _of_finding(finding: Finding, identity: Identity, outline: Outline) -> Candidate:
    trace, severity, _, process = finding
    # One frame with no function is only the place that logged the error.
    has_stack = len(trace.frames) > 1 or bool(trace.frames and trace.frames[0].function)
    kind = _kind(finding, identity, has_stack=has_stack)
    # No process survives a sticky error, whatever level it was logged at.
    is_handled = severity == "handled" and not (identity.is_sticky and not trace.test_id)
    evidence = Evidence(
        kind,
        is_final=severity == "fatal",
        has_stack=has_stack,
        has_message=bool(trace.message),
        is_in_passing=kind == "stated" and bool(trace.error_type) and not identity.is_gpu,
        depth=len(trace.frames) if kind == "death" and has_stack else 0,
        is_gpu=identity.is_gpu and identity.category != "other",
        is_decoded=bool(identity.error_code),
        says_peer_is_lost="lost_peer" in parts_of(trace) or identity.error_code == _PEERS_CODES[1],
        quotes_error=kind == "summary" and "quoting" in parts_of(trace),
        is_users=trace.format == statements.USER,
        is_mentioned=severity == "mentioned",
        excuse=("it passed on retry" if trace.test_id else WARNING) if is_handled else "",
    )
    return placed(trace, identity, evidence, process, outline)


def _kind(finding: Finding, identity: Identity, *, has_stack: bool) -> Kind:
    trace, severity, says, _ = finding
    parts = parts_of(trace) if trace.format != FINDING else frozenset()
    if says == "that" or ("wrapper" in parts and not identity.error_code):
        return "status" if says == "that" and not trace.frames and not trace.test_id else "summary"
    if says == "how" or not (trace.error_type or trace.message) or "abort" in parts:
        return "death"
    if parts & {"lost_peer", "follower"} or identity.error_code in _PEERS_CODES or trace.format in _FOLLOWING_FORMATS:
        return "follower"
    return "traced" if has_stack or severity == "fatal" else "stated"


def _place_by_stack(candidates: list[Candidate]) -> None:
    """A stack that runs through a failed test's function is that test's, wherever it was printed."""
    loose = [each for each in candidates if not each.test and not each.evidence.excuse and each.evidence.has_stack]
    if not loose:
        return
    tests = {_function_of(each.test.name): each.test for each in candidates if each.trace.test_id and each.test}
    for each in loose:
        functions = (frame.function or "" for link in (each.trace, *each.trace.chain) for frame in link.frames)
        each.test = next((tests[name] for name in functions if name.startswith("test") and name in tests), None)


def _function_of(test_id: str) -> str:
    return re.split(r"\.|::", re.split(r"[\[ ]", test_id)[0])[-1]
