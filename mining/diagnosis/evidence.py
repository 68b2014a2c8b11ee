"""What is known about one error, and the one function that scores it. Errors are compared by nothing else."""

from functools import lru_cache
from typing import Literal, NamedTuple

from mining.records import Confidence

Kind = Literal["status", "summary", "complaint", "death", "check", "labelled", "follower", "stated", "traced"]
# How a process ended: with a status, by a signal, or with a stack or a time limit to show for it.
Ending = Literal["", "exit", "death", "crash"]

_KINDS: dict[Kind, tuple[int, str]] = {
    "status": (0, "an exit status"),
    "summary": (1, "a count of failures, or a wrapper"),
    "complaint": (2, "a line that may say what went wrong"),
    "death": (3, "a signal, a kill or an abort"),
    "check": (4, "the name of a check that failed"),
    "labelled": (5, "a line that a tool calls an error"),
    "follower": (6, "a timeout or a lost connection"),
    "stated": (7, "an error in a known format"),
    "traced": (8, "an error with a stack or a tool's verdict"),
}
_POINTS = {kind: points for kind, (points, _) in _KINDS.items()}
# Last words take the place of their ending, so they get a little more than it would.
_LAST_WORDS = {"": 0, "exit": _POINTS["complaint"], "death": _POINTS["check"], "crash": _POINTS["stated"]}
# A handled traceback then loses to a labelled line.
_WENT_ON_COST = 4
# A dying program prints its errors together. After so many ordinary lines of its own, it went on.
BURST_LINES = 20
# After so many, it has outlived the error. No role reaches across such a stretch.
OUTLIVED_LINES = 200


class Evidence(NamedTuple):
    # What it says.
    kind: Kind
    # No parser knows its format.
    is_line: bool = False
    # A tool's verdict, which a job that goes on does not take back.
    is_final: bool = False
    has_stack: bool = False
    has_message: bool = True
    # A line's own words give its kind, as those of "FAIL: grid" do.
    is_marked: bool = False
    # An exception that was only logged, with no stack.
    is_in_passing: bool = False
    # For a crash, the frames of its stack.
    depth: int = 0
    is_gpu: bool = False
    is_decoded: bool = False
    says_peer_is_lost: bool = False
    # A wrapper that gives the words of the error inside it.
    quotes_error: bool = False
    # A user's own rule calls it an error.
    is_users: bool = False
    # A person has taught that such a line is a cause.
    is_taught: bool = False
    # In a report: a person only names it in a sentence; and the points that it gains by how they presented it.
    is_mentioned: bool = False
    prominence: int = 0

    # Where it stands. In a log that marks no steps, all is in the first failed one.
    # "gated" is before a failed step that only passes on the result of those before it.
    step: Literal["first_failed", "gated", "passed_earlier", "other"] = "first_failed"
    is_after_exit: bool = False
    # Why the job got over it, where its own words or the outline say so.
    excuse: str = ""

    # What stands around it.
    # It is the last that its process said before it ended so.
    ending: Ending = ""
    # Nothing but that place speaks for it; or it was logged as a warning, or tried again.
    is_guess: bool = False
    was_handled: bool = False
    follows_lost_peer: bool = False
    # Tests that passed logged it, or lines like it.
    is_logged_by_passes: bool = False
    # A line that only leads up to a traceback, or says that a script gave up waiting.
    points_elsewhere: bool = False
    # It comes of cleaning up, or of the output that a failed program did not write.
    is_aftermath: bool = False
    # Its test's runner names another error, or a retry helper only its last attempt.
    is_overruled: bool = False
    # Nothing in its burst or test tells more.
    leads: bool = False
    fails_test: bool = False
    # The stretches of ordinary output that its process printed between it and a later complaint.
    pauses: int = 0
    longest_pause: int = 0
    # For a complaint: a later one stands apart from it, nearer the end.
    is_superseded: bool = False
    # Its step printed much after it.
    is_far_from_end: bool = False

    @property
    def says_only_that(self) -> bool:
        """It says that something failed, and nothing more."""
        return self.kind in ("status", "summary")

    @property
    def states_error(self) -> bool:
        """A parser has read what went wrong."""
        return self.kind in ("stated", "traced") and not self.is_mentioned

    @property
    def is_self_standing(self) -> bool:
        """It says what went wrong, and does not point at another error."""
        return self.states_error or self.kind in ("complaint", "check", "labelled")

    @property
    def is_outlived(self) -> bool:
        return self.longest_pause >= OUTLIVED_LINES

    @property
    def went_on(self) -> bool:
        return self.is_outlived or (self.pauses > 0 and not self.is_final)


class Score(NamedTuple):
    """Larger is better, field by field. Of equals, the earliest error wins."""

    can_explain_job: bool
    # It says something, and nothing shows that the job got over it.
    is_live: bool
    points: int
    says_why: bool
    tie_break: int
    # Never decides: the rules that gave the points, each with what it added.
    reasons: tuple[tuple[int, str], ...]

    @property
    def rank(self) -> tuple[int, ...]:
        return self[:5]


# Thousands of failed tests have the same evidence.
@lru_cache(maxsize=4096)
def score(evidence: Evidence) -> Score:
    e = evidence
    points, reasons = _POINTS[e.kind], [_KINDS[e.kind]]

    def rule(applies: object, new_points: int, why: str) -> None:
        nonlocal points
        if applies and new_points != points:
            reasons.append((new_points - points, why))
            points = new_points

    is_known, is_last_word = e.kind in ("stated", "traced"), e.leads and e.kind in ("death", "follower")
    gpu_points = e.is_gpu + e.is_decoded
    rule(is_known and e.is_gpu, points + 1, "it comes from the GPU stack")
    rule(is_known and e.is_decoded, points + 1, "its code is known")
    rule(e.kind == "follower" and e.is_decoded, points + 1, "its code is known")
    rule(is_known and e.is_users, points + 2, "your own rule names it")
    rule(e.quotes_error, max(points, _POINTS["check"]), "it quotes the error that it wraps")
    rule(e.ending, max(points, _LAST_WORDS[e.ending]), "its process said it last, and then ended")
    rule(e.is_mentioned, min(points, _POINTS["complaint"] + gpu_points), "a sentence only mentions it")
    rule(e.follows_lost_peer and not e.is_decoded, min(points, _POINTS["complaint"]), "its process had lost a peer")
    rule(e.is_overruled, min(points, _POINTS["complaint"]), "its test failed of another error")
    rule(e.is_logged_by_passes, min(points, _POINTS["complaint"]), "tests that passed logged such a line")
    rule(e.points_elsewhere, min(points, _POINTS["death"]), "it only heads a traceback, or ends a wait")
    # In a log, a stack alone may be anybody's.
    is_crash = is_last_word and e.has_stack and (e.has_message or e.prominence)
    rule(
        is_crash, max(points, _POINTS["traced" if e.is_final else "stated"]), "it has a stack, and nothing explains it"
    )
    is_hang = is_last_word and e.kind == "follower" and (e.is_gpu or e.is_final) and not e.is_mentioned
    rule(is_hang, max(points, _POINTS["traced"]), "nothing explains the timeout")
    rule(e.fails_test, max(points, _POINTS["traced"]), "a test failed with it")
    rule(e.leads or e.is_self_standing, points + e.prominence, "the report shows its stack, or names it in the title")
    rule(e.is_after_exit, min(points, _POINTS["death"]), "its step had already ended")
    rule(e.is_aftermath, min(points, _POINTS["complaint"]), "the job was already winding down")
    floor = _POINTS["complaint" if e.is_line else "death"]
    rule(e.went_on, max(points - _WENT_ON_COST, min(points, floor)), "its process went on after it")
    rule(e.is_taught, max(points, _POINTS["stated"]), "a lesson names such a line")

    # One step may run the tests whatever happens, and the next fail on their results without a word.
    is_handed_on = e.step == "gated" and (e.fails_test or e.is_gpu)
    is_doubted = e.is_outlived or e.is_mentioned or e.excuse or e.step != "first_failed"
    return Score(
        can_explain_job=e.step == "first_failed" or is_handed_on,
        is_live=points >= _POINTS["complaint"] and not is_doubted,
        points=points,
        says_why=e.leads and _POINTS[e.kind] > _POINTS["death"] and not (e.is_aftermath or (e.is_line and e.went_on)),
        tie_break=(-e.pauses * e.went_on - e.is_superseded if e.leads else e.depth - e.is_in_passing) - e.is_aftermath,
        reasons=tuple(reasons),
    )


def confidence(e: Evidence, *, has_place: bool) -> Confidence:
    if e.is_taught:
        return "high"
    if (e.says_only_that and not e.quotes_error) or (e.kind == "death" and not has_place):
        return "status_only"
    is_doubted = e.is_mentioned or e.excuse or e.was_handled or e.went_on or e.is_far_from_end or e.is_aftermath
    if is_doubted or e.kind == "complaint" or (e.kind == "check" and e.fails_test):
        return "low"
    is_gpu_error = e.kind == "stated" and (e.is_gpu or e.is_decoded)
    # What a tool lists under its heading of failures, or as a diff, was right in 41 of 41 LogChunks logs.
    is_listed = e.kind == "check" and e.is_line and not e.is_marked
    is_traced = e.kind == "traced" and (e.has_message or e.fails_test)
    return "high" if is_traced or is_gpu_error or is_listed else "medium"
