"""Gives each candidate its role, and picks the primary failure. What is decided here is final.

1. Candidates that belong together form a problem, led by the one with the best score (`problems.py`, `evidence.py`).
2. The lead of the best problem is the primary failure.
3. A problem that the job got over was survived.
4. Every other error is a cause, unless a mechanism leads from a cause to it (`mechanisms.py`).
"""

from bisect import bisect
from typing import NamedTuple

from mining.diagnosis.candidates import WARNING, Candidate
from mining.diagnosis.evidence import OUTLIVED_LINES, Evidence, confidence
from mining.diagnosis.mechanisms import (
    SAME_REPORT,
    SAYS_LESS,
    WRAPS,
    Link,
    is_another_commands,
    link_within,
    links_between,
)
from mining.diagnosis.messages import headline
from mining.diagnosis.problems import BUILD_ERRORS, FLOODS, Problem, problems_of, rank
from mining.outline.outline import Outline
from mining.outline.steps import FailedStep
from mining.records import Confidence, Frame, Role
from mining.text.lines import Lines

# A line in no known format was right in 33 of 34 LogChunks logs this near the end, and else in 26 of 47.
_NEAR_END_LINES = 30


class Judgement(NamedTuple):
    role: Role
    reason: str
    evidence: Evidence
    cause: Candidate | None = None
    # Its role rests only on what followed it. A script goes on after a real failure too.
    may_have_failed: bool = False


class Choice(NamedTuple):
    judgements: dict[Candidate, Judgement]
    primary: Candidate | None = None
    # The next best, should the primary one be in doubt.
    rivals: tuple[Candidate, ...] = ()

    @property
    def confidence(self) -> Confidence | None:
        primary = self.primary
        if not primary or not primary.trace.error_line:
            return None
        has_place = primary.evidence.has_stack or any(frame.line for frame in primary.trace.frames)
        return confidence(self.judgements[primary].evidence, has_place=has_place)


def all_survived(candidates: list[Candidate], unproven: set[Candidate]) -> Choice:
    passed = "the run that printed it passed" if unproven else "the job passed"
    judged = {each: _survived(each, each.evidence.excuse or passed) for each in candidates}
    reason = "the job went on, and may or may not have got over it"
    return Choice(judged | {each: judged[each]._replace(reason=reason, may_have_failed=True) for each in unproven})


def choose(candidates: list[Candidate], lines: Lines, outline: Outline) -> Choice:
    """The candidates are in the order of the text."""
    problems = problems_of([each for each in candidates if not each.evidence.excuse], lines, outline)
    links = links_between(problems, lines, outline)
    for origin, _ in links.values():
        # The job has not got over an error that goes on to fail it.
        origin.pauses = origin.longest_pause = 0
    warnings = [Problem([each], each, each.trace.line_end) for each in candidates if _is_last_resort(each, lines)]
    ranked = sorted([*(each for each in problems if each not in links), *warnings], key=rank, reverse=True)
    judge = _Judge(lines, outline, ranked)
    for problem in ranked:
        judge.unlinked(problem)
    for problem, (origin, link) in links.items():
        judge.follow(problem, origin.lead, link)
    judged = {each: judge.judgements.get(each) or _survived(each, each.evidence.excuse) for each in candidates}
    return Choice(judged, ranked[0].lead, _rivals(ranked)) if ranked else Choice(judged)


def _is_last_resort(candidate: Candidate, lines: Lines) -> bool:
    """With nothing clearer, a warning is the cause: any in a report, and a decoded GPU error in a failed step."""
    said = candidate.evidence
    return said.excuse == WARNING and (
        lines.is_report or bool(said.is_decoded and candidate.step and not candidate.test)
    )


def _survived(candidate: Candidate, reason: str) -> Judgement:
    return Judgement("survived", reason, candidate.evidence)


class _Judge:
    def __init__(self, lines: Lines, outline: Outline, ranked: list[Problem]) -> None:
        self.judgements: dict[Candidate, Judgement] = {}
        self._lines, self._outline = lines, outline
        # The best problem of each failed step. What is outside them has the best of all.
        self._heads: dict[FailedStep | None, Problem] = {each.lead.step: each for each in reversed(ranked)}
        if ranked:
            self._heads[None] = ranked[0]
            if not ranked[0].lead.step:
                self._heads |= {
                    each.lead.step: ranked[0] for each in ranked if each.lead.evidence.step == "first_failed"
                }

    def unlinked(self, problem: Problem) -> None:
        head = self._heads[problem.lead.step]
        if problem is head:
            self._stand(problem)
        elif reason := _why_survived(problem, head):
            # The step before a gate may have been allowed to fail, so a tool's verdict there is not taken back.
            said = problem.lead.evidence
            self._survive(problem, reason, is_proven=bool(said.excuse) or not (said.step == "gated" and said.is_final))
        elif _went_on(problem):
            self._survive(problem, f"its process went on for {problem.longest_pause:,} lines", is_proven=False)
        elif _stands_beside(problem, head, self._lines) or is_another_commands(
            problem.lead, head.lead, self._lines, self._outline
        ):
            self._stand(problem)
        else:
            is_earlier = problem.lead.trace.line_start < head.lead.trace.line_start
            self.follow(problem, head.lead, SAYS_LESS if is_earlier else SAME_REPORT)

    def follow(self, problem: Problem, cause: Candidate, link: Link) -> None:
        """The whole problem follows from that error, or from whatever that one follows from."""
        origin = self.judgements[cause]
        if origin.role == "survived":
            self._survive(problem, origin.reason, is_proven=not origin.may_have_failed)
            return
        self._survive_outlived(problem)
        for each in problem.members:
            self._link(each, origin.cause or cause, WRAPS if each.evidence.says_only_that else link)

    def _survive(self, problem: Problem, reason: str, *, is_proven: bool = True) -> None:
        self._survive_outlived(problem)
        for each in problem.members:
            said = problem.evidence if each is problem.lead else each.evidence
            is_open = not is_proven and _is_error(each)
            self.judgements[each] = Judgement("survived", reason, said, may_have_failed=is_open)

    def _survive_outlived(self, problem: Problem) -> None:
        for burst in problem.outlived:
            self._survive(burst, "its test went on after it", is_proven=False)

    def _stand(self, problem: Problem) -> None:
        lead, lines = problem.lead, self._lines
        self._survive_outlived(problem)
        reason = "its test failed with it" if problem.test else "nothing earlier explains it"
        self.judgements[lead] = Judgement("cause", reason, _with_distance(problem, lines))
        # A linter ends with its count. Other programs print summaries as they go down.
        endings = ("status", "summary") if lead.is_item else ("status",)
        exits = [each.trace.line_start for each in problem.members if each.evidence.kind in endings]
        latest, at_place = lead, dict[tuple[Frame, ...], Candidate]()
        for each in problem.members:
            # A builder may come back to a place, after errors elsewhere.
            place = each.trace.frames[:1] if each.trace.format in BUILD_ERRORS else ()
            cause = at_place.get(place, latest) if place else latest
            is_parted = bisect(exits, each.trace.line_start) != bisect(exits, cause.trace.line_start)
            if each is not lead and (link := link_within(each, cause, lines, self._outline, is_parted=is_parted)):
                self._link(each, cause, link)
                continue
            self.judgements.setdefault(each, Judgement("cause", "it failed by itself", each.evidence))
            # What comes before the lead is held against the lead.
            if each.trace.line_start >= lead.trace.line_start and (lead.is_item or not each.is_item):
                latest = at_place[place] = each

    def _link(self, each: Candidate, cause: Candidate, link: Link) -> None:
        the_error = f"the error on line {self._lines.source_number(cause.trace.error_line)}"
        said = each.evidence
        is_unlinked = link == SAYS_LESS and (said.states_error or (said.kind == "labelled" and said.is_marked))
        self.judgements[each] = Judgement(link.role, link.reason.format(the_error), said, cause, is_unlinked)


def _with_distance(problem: Problem, lines: Lines) -> Evidence:
    lead, said = problem.lead, problem.evidence
    is_loose_line = said.is_line and not (lead.is_item or lead.target)
    if problem.test or lines.is_report or ((said.is_final or lead.identity.is_sticky) and not is_loose_line):
        return said
    end, most = (lead.trace.line_end, _NEAR_END_LINES) if is_loose_line else (problem.end, OUTLIVED_LINES)
    after = lines.written_by(lead.process, end, lead.step.last if lead.step else len(lines))
    return said._replace(is_far_from_end=after >= most)


def _why_survived(problem: Problem, head: Problem) -> str | None:
    lead, said = problem.lead, problem.evidence
    if said.excuse:
        return said.excuse
    if not lead.step and said.step != "first_failed" and said.kind != "status" and not lead.identity.is_sticky:
        is_explained = head.lead.step and head.lead.evidence.is_self_standing
        is_handed_on = problem.test and not is_explained and said.step != "passed_earlier"
        return None if is_handed_on else "the step that printed it passed"
    return None


def _went_on(problem: Problem) -> bool:
    lead, said = problem.lead, problem.evidence
    # Where a process died of it, it was only the script that went on.
    is_verdict = (
        problem.is_confirmed or lead.trace.format == "timeout" or (lead.is_shells_crash and not said.is_outlived)
    )
    return (said.is_outlived or (said.went_on and not problem.has_killed)) and not is_verdict


def _is_error(candidate: Candidate) -> bool:
    """Healthy programs complain in passing. They seldom print a stack, or call something an error."""
    said = candidate.evidence
    return said.kind not in ("complaint", "status") and (said.has_stack or not said.says_only_that)


def _stands_beside(problem: Problem, head: Problem, lines: Lines) -> bool:
    """Whether it is a failure in its own right, beside the best one of its step."""
    lead, said = problem.lead, problem.lead.evidence
    if problem.test or lead.is_item:
        return True
    if said.says_only_that or said.is_mentioned:
        return False
    is_later = lead.trace.line_start > head.end
    if said.is_line:
        return not lines.is_report and _is_own_line(problem, head, is_later=is_later)
    return said.kind != "death" or lines.is_report or is_later or said.has_stack or lead.is_shells_crash


def _is_own_line(problem: Problem, head: Problem, *, is_later: bool) -> bool:
    """Whether a line in no known format is a failure of its own, and no further word on the head's."""
    lead, said, best = problem.lead, problem.lead.evidence, head.lead
    if lead.target and lead.target != best.target and said.is_self_standing:
        return True
    if not (lead.is_worded_error or (said.kind == "check" and said.is_marked)):
        return False
    if said.kind == "check" and (best.evidence.kind == "check" or best.is_item):
        return True
    # A tool that has given its verdict is done. A program that dies may go on complaining.
    return (problem.is_confirmed and not best.identity.is_gpu) or (
        is_later and bool(head.test or best.is_item or best.trace.format in FLOODS)
    )


def _rivals(ranked: list[Problem]) -> tuple[Candidate, ...]:
    """The next two: the leads of other problems, then the best problem's other members."""
    best, *others = ranked
    rivals = [*(each.lead for each in others), *sorted(best.members, key=rank, reverse=True)]
    by_words: dict[str, Candidate] = {headline(best.lead.trace): best.lead}
    for each in rivals:
        if len(by_words) < 3 and not (each.evidence.says_only_that or each.evidence.excuse):
            by_words.setdefault(headline(each.trace), each)
    return tuple(by_words.values())[1:]
