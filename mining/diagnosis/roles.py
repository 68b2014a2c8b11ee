"""Decides which failures are causes, and which only wrap, follow or were survived."""

from bisect import bisect_left

from mining.diagnosis.cases import Case
from mining.diagnosis.wording import reason_to_be
from mining.traces.statements import ERROR_LINE

TEST_RUNNERS = ("pytest", "unittest")
_PEERS_CODES = {"nccl:TIMEOUT": "it waited for a peer", "nccl:REMOTE_ERROR": "it lost a peer"}
# A dying program prints its errors in one breath; so many lines may lie between two of them.
_BREATH = 4
_ABORT_DISTANCE = 60
# A library logs its error, and the framework's traceback lies between that and the exception.
_TRACEBACK_DISTANCE = 150
# Where nothing names the process, a GPU error so far below a sticky one is taken for another program's.
_ONE_PROCESS = 500
_FLOODS = ("compiler", "linker", "cmake", "kernel")
_LOGGED_FORMATS = (ERROR_LINE, "kernel")


def assign_roles(cases: list[Case], failed_steps: list[range], *, is_job: bool) -> None:
    """The cases are in the order of the text, and start as causes."""
    for case in cases:
        _by_itself(case, failed_steps)
    _by_captured_output(cases)
    _after_first_attempts(cases)
    _after_the_first_of_a_flood(cases)
    _in_one_breath(cases)
    _logged_then_raised(cases)
    if is_job:
        _after_sticky_errors(cases)
    _after_peers(cases)
    _point_wrappers_at_causes(cases)


def _by_itself(case: Case, failed_steps: list[range]) -> None:
    if case.standing == "survived":
        case.becomes("survived", "it passed on retry" if case.trace.test_id else "it was a warning, or was handled")
    elif case.standing == "wrapper":
        case.becomes("wrapper", "it only says that something failed")
    elif not case.identity.error_code and (reason := reason_to_be("wrapper", case.trace)):
        case.becomes("wrapper", reason)
    elif case.standing == "stated" and failed_steps and not case.is_in(failed_steps) and not case.identity.is_gpu:
        case.becomes("survived", "the step that printed it passed")


def _by_captured_output(cases: list[Case]) -> None:
    """What a failed test printed explains it if its own error does not; otherwise it is that test's noise."""
    test = None
    for case in cases:
        if case.trace.test_id and case.trace.format in TEST_RUNNERS:
            test = case
        elif test and case.is_cause and case.trace.line_start <= test.trace.line_end:
            if test.role == "wrapper":
                test.cause = test.cause or case
            elif test.role == "survived":
                case.becomes("survived", "a test printed it, and passed on retry")
            elif test.is_cause and case.identity.error_code and not test.identity.is_gpu:
                test.becomes("victim", "a GPU error in its own output came first", case)
            else:
                case.becomes("wrapper", "a failed test printed it beside its own error", test)


def _after_first_attempts(cases: list[Case]) -> None:
    """A retry helper reports a test's last attempt, which often only trips over what the first left behind."""
    attempts: dict[str | None, Case] = {}
    for case in cases:
        trace = case.trace
        if case.is_cause and not trace.test_id:
            for frame in trace.frames:
                attempts.setdefault(frame.function, case)
        elif attempts and case.is_cause and trace.test_id and any(reason_to_be("retry", link) for link in trace.chain):
            first = attempts.get(trace.test_id.partition("[")[0].replace("::", ".").rpartition(".")[2])
            if first:
                case.becomes("victim", "the test's first attempt failed with another error", first)


def _in_one_breath(cases: list[Case]) -> None:
    """After a GPU error or a crash, the driver, the runtime and the shell each add a line or a stack of their own."""
    cause, end = None, 0
    for case in cases:
        if not case.is_cause:
            continue
        if not cause or not _echoes(case, cause, case.trace.line_start - end):
            cause = case
        elif cause.is_crash and len(case.trace.frames) > len(cause.trace.frames):
            cause.becomes("wrapper", "the same crash is shown with a fuller stack", case)
            cause = case
        else:
            case.becomes("victim", f"it follows at once on the error on line {cause.trace.error_line}", cause)
        is_one_burst = case.last_line - case.trace.line_end <= _BREATH * case.repeats
        end = case.last_line if is_one_burst else case.trace.line_end


def _echoes(case: Case, cause: Case, distance: int) -> bool:
    if cause.trace.test_id and case.trace.test_id:
        return False
    if case.is_crash:
        if case.is_only_stack or reason_to_be("abort", case.trace):
            return distance <= _ABORT_DISTANCE
        return distance <= (_BREATH if cause.identity.is_gpu or cause.is_crash else 0)
    is_bare = not case.trace.error_type and not case.trace.test_id and case.trace.format != "compiler"
    is_graver = case.identity.is_sticky and not cause.identity.error_code
    return cause.identity.is_gpu and not cause.is_crash and is_bare and not is_graver and distance <= _BREATH


def _logged_then_raised(cases: list[Case]) -> None:
    """A GPU library or the driver logs a fault, and the framework then raises it. The more exact one is the cause."""
    logged = None
    for case in cases:
        if not case.is_cause or not case.identity.is_gpu:
            continue
        if case.trace.format in _LOGGED_FORMATS:
            logged = case
        elif logged and case.trace.line_start - logged.last_line <= _TRACEBACK_DISTANCE and _is_one_fault(logged, case):
            if logged.identity.error_code and (not case.identity.error_code or logged.trace.format == "kernel"):
                case.becomes("victim", f"it raises the error that line {logged.trace.error_line} logs", logged)
            else:
                logged.becomes("wrapper", "the exception below states the same fault", case)
                logged = None


def _is_one_fault(logged: Case, raised: Case) -> bool:
    return logged.identity.category == raised.identity.category or (
        raised.identity.category in ("math_library", "other")
        and not raised.identity.error_code
        and logged.identity.category != "setup"
    )


def _after_sticky_errors(cases: list[Case]) -> None:
    """A sticky error spoils the process's GPU context, so every later GPU call fails."""
    spoiled: dict[str, tuple[Case, int]] = {}
    for case in cases:
        if not case.identity.is_gpu or not case.is_cause:
            continue
        sticky, end = spoiled.get(case.stream, (None, 0))
        is_one_run = sticky and sticky.trace.test_id and case.trace.test_id
        if sticky and (is_one_run or case.trace.line_start - end <= _ONE_PROCESS):
            case.becomes("victim", f"the error on line {sticky.trace.error_line} spoiled the GPU context", sticky)
            spoiled[case.stream] = sticky, case.trace.line_end
        elif case.identity.is_sticky:
            spoiled[case.stream] = case, case.last_line


def _after_the_first_of_a_flood(cases: list[Case]) -> None:
    """One broken build prints hundreds of errors, and so does one wedged driver."""
    first: dict[str, Case] = {}
    for case in cases:
        if case.is_cause and case.trace.format in _FLOODS:
            cause = first.setdefault(case.trace.format, case)
            if case.identity.error_code and not cause.identity.error_code:
                first[case.trace.format] = case
            elif cause is not case:
                case.becomes("victim", f"it follows the first such error, on line {cause.trace.error_line}", cause)


def _after_peers(cases: list[Case]) -> None:
    """When one process dies, its peers time out or lose their connection, and the launcher stops them."""
    cause = None
    for case in cases:
        if not case.is_cause:
            continue
        reason = _PEERS_CODES.get(case.identity.error_code or "") or reason_to_be("follower", case.trace)
        if reason and cause and _can_follow(case, cause):
            case.becomes("victim", f"{reason}, after the error on line {cause.trace.error_line}", cause)
        elif not cause or not cause.identity.error_code or (case.identity.error_code and not reason):
            cause = case


def _can_follow(case: Case, cause: Case) -> bool:
    if case.trace.test_id and cause.trace.test_id:
        return False
    if case.identity.category == "graph_capture":
        return not cause.is_crash
    # A line in passing is too little to explain a GPU error away.
    return not case.identity.error_code or cause.has_stack or cause.identity.is_gpu or cause.standing == "fatal"


def _point_wrappers_at_causes(cases: list[Case]) -> None:
    """A wrapper's cause is the nearest above it, else the first below. A test is not explained by another test."""
    causes = [case for case in cases if case.is_cause]
    untested = [case for case in causes if not case.trace.test_id]
    for case in cases:
        if case.role == "wrapper" and not case.cause:
            if candidates := untested if case.trace.test_id else causes:
                at = bisect_left(candidates, case.trace.line_start, key=lambda cause: cause.trace.line_start)
                case.cause = candidates[max(at - 1, 0)]
            elif case.trace.test_id and case.standing == "fatal":
                case.becomes("cause", "the log shows no other reason for this test's failure")
