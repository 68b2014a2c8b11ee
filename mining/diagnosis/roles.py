"""Decides which failures are causes, and which only wrap, follow or were survived."""

from bisect import bisect_left

from mining.diagnosis.cases import Case
from mining.diagnosis.wording import reason_to_be

_TEST_FORMATS = ("pytest", "unittest")


def assign_roles(cases: list[Case], *, is_job: bool) -> None:
    """The cases are in the order of the text, and start as causes."""
    for case in cases:
        _by_itself(case)
    _by_captured_output(cases)
    if is_job:
        _after_sticky_errors(cases)
    _after_peers(cases)
    _point_wrappers_at_causes(cases)


def _by_itself(case: Case) -> None:
    if case.standing == "survived":
        case.becomes(
            "survived", "it passed on retry" if case.trace.test_id else "it was logged as a warning, or handled"
        )
    elif case.standing == "wrapper":
        case.becomes("wrapper", "it only says that something failed")
    elif not case.identity.error_code and (reason := reason_to_be("wrapper", case.trace)):
        case.becomes("wrapper", reason)


def _by_captured_output(cases: list[Case]) -> None:
    """What a failed test printed explains it if its own error does not; otherwise it is that test's noise."""
    test = None
    for case in cases:
        if case.trace.test_id and case.trace.format in _TEST_FORMATS:
            test = case
        elif test and case.role == "cause" and case.trace.line_start <= test.trace.line_end:
            if test.role == "wrapper":
                test.cause = test.cause or case
            elif test.role == "survived":
                case.becomes("survived", "a test printed it, and passed on retry")
            elif case.identity.error_code and not test.identity.is_gpu:
                test.becomes("victim", "a GPU error in its own output came first", case)
            else:
                case.becomes("wrapper", "a failed test printed it beside its own error", test)


def _after_sticky_errors(cases: list[Case]) -> None:
    """A sticky error spoils the process's GPU context, so every later GPU call fails."""
    first: dict[str, Case] = {}
    for case in cases:
        if case.role != "cause" or case.standing == "guessed" or not case.identity.is_gpu:
            continue
        sticky = first.get(case.stream)
        if sticky:
            case.becomes("victim", f"the error on line {sticky.trace.error_line} spoiled the GPU context", sticky)
        elif case.identity.is_sticky:
            first[case.stream] = case


def _after_peers(cases: list[Case]) -> None:
    """When one process dies, its peers time out or lose their connection, and the launcher stops them."""
    cause = None
    for case in cases:
        if case.role != "cause" or case.standing == "guessed":
            continue
        reason = reason_to_be("follower", case.trace)
        # One test's failure does not explain the next one's.
        if reason and cause and not (case.trace.test_id and cause.trace.test_id):
            case.becomes("victim", f"{reason}, after the error on line {cause.trace.error_line}", cause)
        elif not cause or (case.identity.is_gpu and not cause.identity.is_gpu and not reason):
            cause = case


def _point_wrappers_at_causes(cases: list[Case]) -> None:
    """A wrapper's cause is the nearest above it, else the first below. With none, it is the best there is."""
    causes = [case for case in cases if case.role == "cause" and case.standing != "guessed"]
    # A test that wraps something is not explained by another test.
    untested = [case for case in causes if not case.trace.test_id]
    places = {True: [case.trace.line_start for case in untested], False: [case.trace.line_start for case in causes]}
    for case in cases:
        if case.role == "wrapper" and not case.cause:
            is_test = bool(case.trace.test_id)
            if candidates := untested if is_test else causes:
                case.cause = candidates[max(bisect_left(places[is_test], case.trace.line_start) - 1, 0)]
            elif is_test:
                case.becomes("cause", "the log shows no other reason for this test's failure")
