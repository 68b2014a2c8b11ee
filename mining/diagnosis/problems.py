"""Groups the candidates into problems: all that one failed test printed, or one burst of errors."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from mining.diagnosis.candidates import Candidate
from mining.diagnosis.evidence import BURST_LINES, OUTLIVED_LINES, Evidence, score
from mining.diagnosis.messages import headline, parts_of
from mining.outline.outline import Outline
from mining.outline.steps import FailedStep
from mining.text.lines import Lines, are_related
from mining.traces.telling_lines import MISMATCH

# People paste errors one under the other, so in a report only an echo this close belongs to the one above.
ECHO_LINES = 4
# A crash handler, or a framework on its way to raising an error, prints up to so many.
CRASH_LINES = 60
# One broken build prints hundreds of errors, and so does one wedged driver.
BUILD_ERRORS = ("compiler", "linker", "cmake")
FLOODS = (*BUILD_ERRORS, "kernel")

_OPEN_BURSTS = 8
_MOST_PAUSES = 200
_DIAGNOSTICS = (b": warning", b": note", b"\nIn file included", b": In ")


@dataclass(slots=True, eq=False)
class Problem:
    members: list[Candidate]
    # The member with the best score.
    lead: Candidate
    # Its last line.
    end: int
    # The failed test that it is the problem of.
    test: str | None = None
    pauses: int = 0
    longest_pause: int = 0
    # A process died of it, and others noticed.
    has_killed: bool = False
    has_lost_peer: bool = False
    # A tool says that it failed of it, so it stands however much follows.
    is_confirmed: bool = False
    # The bursts that its test got over.
    outlived: list["Problem"] = field(default_factory=list)

    @property
    def evidence(self) -> Evidence:
        """The lead's, with what only the whole problem shows."""
        return _leading(self.lead.evidence, bool(self.test), self.pauses, self.longest_pause)

    def add(self, member: Candidate) -> None:
        self.members.append(member)
        self.end = max(self.end, member.trace.line_end)
        self.has_lost_peer |= member.evidence.says_peer_is_lost
        self.has_killed |= member.evidence.says_peer_is_lost or member.evidence.kind == "death"


# Thousands of failed tests have the same evidence: this saves 2% of diagnosing the CuPy history.
@lru_cache(maxsize=1024)
def _leading(evidence: Evidence, fails_test: bool, pauses: int, longest_pause: int) -> Evidence:
    return evidence._replace(leads=True, fails_test=fails_test, pauses=pauses, longest_pause=longest_pause)


def rank(scored: Candidate | Problem) -> tuple[int, ...]:
    return score(scored.evidence).rank


def problems_of(candidates: list[Candidate], lines: Lines, outline: Outline) -> list[Problem]:
    """In the order of their leads. Notes in each candidate's evidence what stands around it."""
    by_test: dict[tuple[str, int, FailedStep | None], list[Candidate]] = defaultdict(list)
    by_step: dict[FailedStep | None, list[Candidate]] = defaultdict(list)
    for each in candidates:
        if each.test and each.test.result == "failed":
            by_test[each.test.name, outline.run_at(each.trace.line_start), each.step].append(each)
        else:
            by_step[each.step].append(each)
    problems = [_of_test(name, members, lines) for (name, *_), members in by_test.items()]
    verdicts = {problem.lead.step: problem.lead for problem in reversed(problems)}
    for step, members in by_step.items():
        problems += _bursts(members, lines, verdicts.get(step))
    return sorted(problems, key=lambda problem: problem.lead.trace.line_start)


def _of_test(name: str, members: list[Candidate], lines: Lines) -> Problem:
    end = members[-1].trace.line_end
    if len(members) == 1:
        return Problem(members, members[0], end, name)
    reports = [each for each in members if each.trace.test_id]
    printed = [each for each in members if not each.trace.test_id]
    _note_overruled(reports, printed)
    bursts = _bursts(printed, lines)
    rivals: list[Candidate | Problem] = [*reports, *bursts]
    best = max(rivals, key=rank)
    outlived = [each for each in bursts if each is not best and each.evidence.went_on]
    gone = {member for burst in outlived for member in burst.members}
    lead = best.lead if isinstance(best, Problem) else best
    return Problem([each for each in members if each not in gone], lead, end, name, outlived=outlived)


def _note_overruled(reports: list[Candidate], printed: list[Candidate]) -> None:
    """A runner that says why its test failed knows best, unless the GPU had failed first."""
    overruled = []
    # A retry helper reports the last attempt, which often only trips over what the first left behind.
    retried = [each for each in reports if any("retry" in parts_of(link) for link in each.trace.chain)]
    if retried and any(each.evidence.states_error for each in printed):
        overruled = retried
    elif stated := [each for each in reports if each.evidence.states_error]:
        is_on_gpu = any(each.identity.is_gpu for each in stated)
        overruled = [each for each in printed if is_on_gpu or not _is_gpu_fault(each)]
    for each in overruled:
        each.evidence = each.evidence._replace(is_overruled=True)


def _is_gpu_fault(each: Candidate) -> bool:
    return each.evidence.states_error and (
        each.evidence.is_decoded or (each.identity.is_gpu and each.evidence.is_final)
    )


def _bursts(members: list[Candidate], lines: Lines, next_verdict: Candidate | None = None) -> list[Problem]:
    problems: list[Problem] = []
    # Every rank raises the same wrapper for one error, however much the others print in between.
    by_wrapper: dict[str, Problem] = {}
    floods: dict[str, Problem] = {}
    for each in members:
        wrapper = headline(each.trace) if each.evidence.kind == "summary" and each.evidence.has_stack else ""
        latest = (problem for problem in problems[: -_OPEN_BURSTS - 1 : -1] if _belongs_to(problem, each, lines))
        flood = floods.get(each.trace.format)
        flood = flood if flood and _belongs_to(flood, each, lines) else None
        if problem := by_wrapper.get(wrapper) or flood or next(latest, None):
            _extend(problem, each, lines)
        else:
            problems.append(problem := Problem([each], each, each.trace.line_end))
        if wrapper and problem.lead.identity.is_gpu:
            by_wrapper[wrapper] = problem
        if each.trace.format in FLOODS:
            floods[each.trace.format] = problem
    if not lines.is_report:
        _measure_pauses(problems, lines, next_verdict)
        _note_superseded(problems)
    return problems


def _note_superseded(problems: list[Problem]) -> None:
    """A program that goes on from one complaint to another has not stopped at the first."""
    complaints = [problem.lead for problem in problems if problem.lead.evidence.kind == "complaint"]
    for each in [each for each in complaints if not each.evidence.is_aftermath][:-1]:
        each.evidence = each.evidence._replace(is_superseded=True)


def _extend(problem: Problem, later: Candidate, lines: Lines) -> None:
    lead = problem.lead.evidence
    if (problem.has_lost_peer or later.evidence.says_peer_is_lost) and not (lead.is_line or lead.says_only_that):
        later.evidence = later.evidence._replace(follows_lost_peer=True)
    # The step's own exit status says nothing of which error it came from.
    is_tools_verdict = (
        later.evidence.says_only_that and not later.trace.error_type and later.trace.format != "exit-code"
    )
    if is_tools_verdict and lead.is_self_standing and (lead.is_final or later.evidence.is_final):
        problem.is_confirmed |= lines.flush_left_between(problem.end, later.trace.line_start) < BURST_LINES
    problem.add(later)
    # What comes after a crash does not explain it, so the crash counts as it would alone.
    if rank(later) > rank(problem if lead.kind == "death" and lead.is_final and lead.has_stack else problem.lead):
        problem.lead = later


def _belongs_to(problem: Problem, later: Candidate, lines: Lines) -> bool:
    """Whether a later error is part of the same burst."""
    lead, start, kind = problem.lead, later.trace.line_start, later.evidence.kind
    if later.target != lead.target and (later.evidence.is_self_standing or later.opens_target):
        return False
    if not later.evidence.is_self_standing:
        # It points back. A stack dump or a listing in between is part of the failure, and those are indented.
        if lead.is_loose_error and not lines.is_report:
            return lines.written_by("", problem.end, start) < BURST_LINES
        distance = lines.flush_left_between(problem.end, start)
        is_grave = lead.evidence.has_stack or lead.evidence.is_final or lead.identity.is_gpu or problem.has_killed
        if kind == "follower":
            return distance < (OUTLIVED_LINES if is_grave and not lead.evidence.is_line else BURST_LINES)
        if kind == "death" and later.evidence.has_stack and lead.evidence.is_line and not later.is_abort:
            # A program has no say in such a crash, so only what it printed at that moment can tell of it.
            return bool(lead.evidence.ending) or lines.written_by("", lead.trace.line_end, start) < ECHO_LINES
        return distance < (CRASH_LINES if kind == "death" else OUTLIVED_LINES)
    distance = lines.written_by("", problem.end, start)
    if later.trace.format == lead.trace.format and (later.trace.format in FLOODS or later.is_item):
        return distance < OUTLIVED_LINES
    if lines.is_report:
        return _is_echo(lead, later, distance)
    if "complaint" in (kind, lead.evidence.kind):
        # A complaint in passing is part of the ordinary output that shows a process going on.
        return distance < ECHO_LINES and kind == "complaint" and not lead.evidence.says_only_that
    are_two_errors = lead.evidence.states_error and later.evidence.states_error
    return distance < BURST_LINES and (not are_two_errors or are_related(later.process, lead.process))


def _is_echo(lead: Candidate, later: Candidate, distance: int) -> bool:
    """After a GPU error, the library, the driver and the framework each add a line or a stack of their own."""
    logged, raised = lead.identity, later.identity
    if not later.evidence.has_stack:
        return distance < ECHO_LINES and (logged.is_gpu or lead.evidence.is_line) and not later.trace.error_type
    is_vague = raised.category in ("math_library", "other") and not raised.error_code and logged.category != "setup"
    is_logged = logged.is_gpu and lead.evidence.is_self_standing and not lead.evidence.has_stack
    return is_logged and distance < CRASH_LINES and (logged.category == raised.category or is_vague)


def _measure_pauses(problems: list[Problem], lines: Lines, next_verdict: Candidate | None) -> None:
    """Only what comes before a later complaint counts: with none, the last error is all there is to go by.

    The problems are in order. `next_verdict` is the first failed test of their step.
    """
    told = [each for each in problems if not (each.lead.evidence.says_only_that or each.lead.evidence.is_aftermath)]
    rivals = [each.members[0] for each in told]
    last = max((each.trace.line_start for each in [*rivals, *filter(None, [next_verdict])]), default=0)
    marks = [
        (each.members[0].trace.line_start, each.end) for each in problems if each.lead.evidence.kind != "complaint"
    ]
    starts, gaps, reached = [], [], 0
    for start, end in [*(mark for mark in marks if mark[0] < last), (last, last)]:
        starts.append(start)
        gaps += [(reached, start)] * (start - reached > BURST_LINES)
        reached = max(reached, end)
    given_up = "\n".join(each.trace.message for p in problems for each in p.members if each.evidence.kind == "status")
    checks = "\n".join(each.trace.message for p in problems for each in p.members if each.evidence.kind == "check")
    for problem in problems:
        lead = problem.lead
        # No process outlives a sticky error, and none takes back a wrong result or a failed target.
        stands = (
            lead.identity.is_sticky
            or lead.trace.format == MISMATCH
            or lead.is_assertion
            or (lead.is_loose_error and problem.is_confirmed)
            or _failed_a_target(lead, given_up)
            or _failed_a_check(lead, checks)
        )
        if problem.end < last and not stands:
            following = starts[bisect_left(starts, problem.end + 1)]
            first_gap = bisect_left(gaps, (following, 0))
            own_gaps = [(problem.end, following), *gaps[first_gap : first_gap + _MOST_PAUSES]]
            pauses = [_ordinary_lines(lead, *gap, lines) for gap in own_gaps]
            problem.pauses, problem.longest_pause = sum(pause >= BURST_LINES for pause in pauses), max(pauses)


def _failed_a_target(lead: Candidate, given_up: str) -> bool:
    """`given_up` has the lines on which builders name what they could not make."""
    if lead.trace.format == "compiler" and lead.trace.frames:
        source = re.split(r"[/\\]", lead.trace.frames[0].file or "")[-1]
        if any(name in given_up for name in (f"{source}.o", f"{source.rpartition('.')[0]}.o", f"{source} failed")):
            return True
    return bool(lead.target) and lead.evidence.is_final


def _failed_a_check(lead: Candidate, checks: str) -> bool:
    """A script that runs programs lists those that failed, and the stack goes through one of them."""
    if not (checks and lead.evidence.has_stack):
        return False
    files = {frame.file for link in (lead.trace, *lead.trace.chain) for frame in link.frames if frame.file}
    names = {re.split(r"[/\\]", file)[-1] for file in files}
    return any(
        name in checks and re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", checks) for name in names if "." in name
    )


def _ordinary_lines(lead: Candidate, after: int, before: int, lines: Lines) -> int:
    """A compiler's warnings, with the source that they quote, do not show that it got over its error."""
    count = lines.written_by(lead.process, after, before)
    if lead.trace.format != "compiler" or count < BURST_LINES:
        return count
    start, end = lines.end_of(after), lines.start_of(before)
    return min(
        count,
        lines.flush_left_between(after, before) - sum(lines.data.count(each, start, end) for each in _DIAGNOSTICS),
    )
