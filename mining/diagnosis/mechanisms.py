"""The ways in which one error follows from another. An error that none of them explains is a cause."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from mining.diagnosis.candidates import Candidate
from mining.diagnosis.evidence import BURST_LINES, OUTLIVED_LINES
from mining.diagnosis.messages import headline
from mining.diagnosis.problems import BUILD_ERRORS, FLOODS, Problem
from mining.outline.outline import Outline
from mining.records import Role
from mining.text.lines import Lines, are_related
from mining.traces.findings import FINDING
from mining.traces.telling_lines import MISMATCH, is_annotation, is_vague

# Where nothing names the process, a GPU error so far below a sticky one is taken for another program's.
_ONE_PROCESS_LINES = 500
# Each of these is compiled by itself. Other languages compile a whole module at once.
_COMPILED_ALONE = re.compile(r"(?i)\.(?:c|cc|cpp|cxx|cu|hip|mm?|metal|f\d*|s)$")
_PLACE = re.compile(r"\s*([^\s:(]+\.\w+)[:(]\d")
_QUOTED = re.compile(r"""(?<!\w)['"`]\S{4,300}['"`]""")
_DIGITS = re.compile(r"0x[0-9a-f]+|\d+")


class Link(NamedTuple):
    role: Role
    # "{}" stands for the cause, as in "the error on line 12".
    reason: str


WRAPS = Link("wrapper", "it only says that something failed")
SAYS_LESS = Link("wrapper", "{} says more about the same failure")
SAME_REPORT = Link("victim", "it is part of the report of {}")
SPOILED = Link("victim", "{} spoiled the GPU context")
LOST_PEER = Link("victim", "it lost a peer after {}")
_STOPPED = Link("victim", "it waited for, or was stopped after, {}")
_DIED = Link("victim", "its process died of {}")
_SAME_COMPILATION = Link("victim", "it is in the same compilation as {}")
_SAME_DRIVER = Link("victim", "the driver is still reporting {}")
_AGAIN = Link("victim", "it is {} again")
_RAISED_FOR = Link("victim", "it was raised for {}")
_RETRIED = Link("victim", "it is a retry after {}")


def link_within(each: Candidate, cause: Candidate, lines: Lines, outline: Outline, *, is_parted: bool) -> Link | None:
    """How it follows from a cause of its own burst or test. `is_parted`: between them, a tool has given up."""
    said = each.evidence
    if said.says_only_that or (each.opens_target and each.target == cause.target):
        return WRAPS
    if _is_independent(each, cause, lines, is_parted=is_parted) or is_another_commands(each, cause, lines, outline):
        return None
    if each.trace.format == cause.trace.format and each.trace.format in FLOODS:
        return _SAME_DRIVER if each.trace.format == "kernel" else _SAME_COMPILATION
    if said.is_overruled and each.trace.test_id:
        return _RETRIED
    if each.is_item or each.trace.line_start < cause.trace.line_start:
        return SAYS_LESS
    if said.says_peer_is_lost or (said.follows_lost_peer and not said.is_decoded):
        return LOST_PEER
    if said.kind in ("death", "follower"):
        return _DIED if said.kind == "death" else _STOPPED
    if _words(each) == _words(cause):
        return _AGAIN
    if cause.identity.is_sticky and each.identity.is_gpu:
        return SPOILED
    return _RAISED_FOR if said.has_stack or each.trace.test_id else SAME_REPORT


def is_another_commands(each: Candidate, cause: Candidate, lines: Lines, outline: Outline) -> bool:
    """Whether a command that a script began after the cause has an error of its own."""
    said = each.evidence
    if (
        lines.is_report
        or each.test
        or said.is_aftermath
        or said.points_elsewhere
        or said.follows_lost_peer
        or said.is_after_exit
    ):
        return False
    command = outline.command_between(cause.trace.line_end, each.trace.line_start)
    if not command or _words(each) == _words(cause) or (cause.identity.is_gpu and each.identity.is_gpu):
        return False
    if each.is_shells_crash:
        # A server in the background dies whatever is running, and the shell names the program.
        return command.partition(" ")[0] in lines.at(each.trace.line_start).text
    # Once a tool has given up, a script prints its caches' and servers' logs, which are full of error lines.
    return said.states_error or (each.is_worded_error and cause.is_loose_error)


def _is_independent(each: Candidate, cause: Candidate, lines: Lines, *, is_parted: bool) -> bool:
    said, is_near = each.evidence, _are_near(each, cause, lines)
    if each.is_item:
        # A script may print a wrong result, and then assert on it.
        return not (
            each.trace.format == MISMATCH and is_near and (cause.trace.error_type or "").endswith("AssertionError")
        )
    if each.is_assertion:
        return True
    if said.is_overruled or (said.follows_lost_peer and not _ends_no_process(cause)):
        return False
    if each.opens_target and said.kind == "check" and cause.evidence.kind in ("death", "follower"):
        return not cause.target
    if said.is_line and said.kind != "death":
        return said.is_marked and _is_next_line(each, cause, lines, is_apart=is_parted or not is_near)
    if not said.states_error:
        return _is_own_ending(each, cause, is_near=is_near)
    if cause.is_item or cause.is_assertion or (is_parted and not each.test):
        return True
    if each.trace.format in FLOODS:
        return _is_another_compilation(each, cause)
    return _is_second_exception(each, cause)


def _is_next_line(each: Candidate, cause: Candidate, lines: Lines, *, is_apart: bool) -> bool:
    """Whether a line in no known format is the next failure, and not more about this one."""
    if each.evidence.kind == "check":
        return cause.evidence.kind == "check" or (is_apart and cause.trace.format == FINDING)
    lists_errors = cause.is_item or cause.is_assertion
    file, its_file = (_PLACE.match(one.trace.message) for one in (each, cause))
    has_own_place = file and (lists_errors or (its_file and its_file[1] != file[1]))
    is_own = has_own_place or (is_apart and lists_errors) or _is_next_annotation(each, cause, lines)
    return each.is_worded_error and bool(is_own)


def _is_next_annotation(each: Candidate, cause: Candidate, lines: Lines) -> bool:
    """Only the first line of a report has the mark. A second one about the same quoted thing says more of it."""
    if not all(one.evidence.is_line and is_annotation(lines.at(one.trace.line_start)) for one in (each, cause)):
        return False
    return _words(each) != _words(cause) and not any(
        quoted in cause.trace.message for quoted in _QUOTED.findall(each.trace.message)
    )


def _is_own_ending(each: Candidate, cause: Candidate, *, is_near: bool) -> bool:
    """Whether a crash, a kill or a timeout cannot have come from the cause."""
    if each.evidence.is_mentioned or (each.evidence.is_after_exit and each.trace.format == "lost-runner"):
        return False
    if each.is_shells_crash and each.trace.line_start < cause.trace.line_start and not each.test:
        return True
    # A program may abort on a wrong result that it has just printed.
    may_abort = cause.trace.format == MISMATCH or cause.is_assertion
    is_its_abort = may_abort and is_near and each.evidence.kind == "death" and not each.trace.test_id
    return _ends_no_process(cause) and not is_its_abort


def _ends_no_process(cause: Candidate) -> bool:
    """A tool only reports it. No crash or hang follows from that."""
    is_build_error = cause.trace.format in BUILD_ERRORS and not cause.test and not cause.evidence.has_stack
    return cause.is_item or cause.is_assertion or is_build_error or cause.evidence.kind == "check"


def _are_near(one: Candidate, other: Candidate, lines: Lines) -> bool:
    earlier, later = sorted((one.trace, other.trace), key=lambda trace: trace.line_start)
    return lines.written_by("", earlier.line_end, later.line_start) < BURST_LINES


def _is_another_compilation(each: Candidate, cause: Candidate) -> bool:
    if each.trace.format != cause.trace.format:
        is_after_exception = cause.evidence.has_stack and each.trace.line_start > cause.trace.line_end
        return cause.trace.format in FLOODS or (is_after_exception and not (each.test or cause.identity.is_gpu))
    if each.trace.format == "cmake":
        # CMake goes on to the next command. An error with no place, or no words of its own, sums up or passes on.
        places = {trace.frames[:1] for trace in (each.trace, cause.trace)}
        return len(places) > 1 and all(places) and not is_vague(each.trace.message, most_other_words=1)
    files = {trace.frames[0].file or "" if trace.frames else "" for trace in (each.trace, cause.trace)}
    return each.trace.format == "compiler" and len(files) > 1 and all(map(_COMPILED_ALONE.search, files))


def _is_second_exception(each: Candidate, cause: Candidate) -> bool:
    """Two places that no chain joins, or two verdicts on one test, are two failures. A GPU fault brings others on."""
    if not cause.evidence.states_error or _words(each) == _words(cause):
        return False
    if each.trace.test_id and cause.trace.test_id:
        return not cause.identity.is_sticky
    is_after_gpu_fault = cause.identity.is_gpu and (
        each.identity.is_gpu or each.trace.line_start > cause.trace.line_end
    )
    are_raised = all(one.trace.frames and one.trace.error_type for one in (each, cause))
    return are_raised and not is_after_gpu_fault and each.trace.format == cause.trace.format


def _words(candidate: Candidate) -> str:
    return _DIGITS.sub("", headline(candidate.trace)[:300].partition("\n")[0])


def links_between(problems: list[Problem], lines: Lines, outline: Outline) -> dict[Problem, tuple[Problem, Link]]:
    """The problems that follow from an earlier one. They are in order."""
    links: dict[Problem, tuple[Problem, Link]] = {}
    spoiled: dict[str, tuple[Problem, int]] = {}
    outside_tests: Problem | None = None
    for problem in problems:
        lead = problem.lead
        process = lead.process if lead.process in spoiled or lead.identity.is_gpu else _related(lead.process, spoiled)
        sticky, reach = spoiled.get(process) or (None, 0)
        if sticky and _shares_gpu_context(sticky, reach, problem, lines, outline):
            links[problem] = sticky, SPOILED if lead.identity.is_gpu else _DIED
            spoiled[process] = sticky, problem.end
        elif outside_tests and problem.test and _lost_its_server(problem, outside_tests, lines):
            links[problem] = outside_tests, LOST_PEER
            outside_tests.end = max(outside_tests.end, problem.end)
        else:
            if lead.identity.is_sticky and lead.evidence.is_self_standing:
                spoiled[lead.process] = problem, problem.end
            if not problem.test and (lead.evidence.states_error or lead.evidence.kind == "death"):
                outside_tests = problem
    return links | _outer_tests([each for each in problems if each not in links], outline)


def _related(process: str, spoiled: dict[str, tuple[Problem, int]]) -> str:
    """A crash handler writes past the logger that names the process."""
    return next((other for other in spoiled if are_related(process, other)), process)


def _shares_gpu_context(sticky: Problem, reach: int, later: Problem, lines: Lines, outline: Outline) -> bool:
    """After a sticky error, every GPU call of the process fails, and the runtime may abort it."""
    first, lead, start = sticky.lead, later.lead, later.lead.trace.line_start
    is_crash = lead.evidence.kind == "death" and not lines.is_report
    if not (lead.identity.is_gpu or is_crash) or first.step != lead.step:
        return False
    if outline.run_at(first.trace.line_start) != outline.run_at(start):
        return False
    if sticky.test and later.test:
        # A runner that only shows a program's output starts a process for each test.
        return bool(first.trace.test_id and lead.trace.test_id and not is_crash) or ".py::" in later.test
    # A page may hold several people's errors.
    is_same_error = first.identity.error_code == lead.identity.error_code
    return start - reach <= _ONE_PROCESS_LINES and (is_same_error or not lines.is_report)


def _lost_its_server(test: Problem, server: Problem, lines: Lines) -> bool:
    """A test that lost its server, or only says that one died, is explained by what the server printed as it ran."""
    lead, said = test.lead, test.lead.evidence
    points_elsewhere = said.kind == "follower" or (said.kind == "summary" and said.has_stack)
    if not points_elsewhere or lead.step != server.lead.step or _ends_no_process(server.lead):
        return False
    return lines.written_by("", server.end, lead.trace.line_start) < OUTLIVED_LINES


def _outer_tests(problems: list[Problem], outline: Outline) -> dict[Problem, tuple[Problem, Link]]:
    """A test that is a program of tests failed because those did, unless it has an error of its own."""
    first_inside: dict[str | None, Problem] = {}
    for problem in (each for each in problems if each.test and outline.outputs):
        for span in outline.outputs.around(problem.lead.trace.line_start, problem.lead.process):
            if span.result == "failed" and span.name != problem.test:
                first_inside.setdefault(span.name, problem)
    # Go names a subtest by its path, and lists the tests around it as failed too.
    for problem in (each for each in problems if each.lead.trace.format == "go-test" and _has_own_error(each)):
        for outer in PurePosixPath(problem.test or "").parents:
            first_inside.setdefault(str(outer), problem)
    return {
        problem: (inner, Link("wrapper", "a test inside it failed with {}"))
        for problem in problems
        if (inner := first_inside.get(problem.test)) and inner.test not in first_inside and not _has_own_error(problem)
    }


def _has_own_error(problem: Problem) -> bool:
    said = problem.lead.evidence
    if problem.lead.trace.format == "go-test":
        return problem.lead.trace.error_line > problem.lead.trace.line_start
    is_crash = said.kind == "death" and bool(said.has_stack or problem.lead.trace.test_id)
    is_gpu_fault = said.is_decoded or problem.lead.identity.is_sticky
    return said.kind == "traced" or is_gpu_fault or is_crash or any(each.is_item for each in problem.members)
