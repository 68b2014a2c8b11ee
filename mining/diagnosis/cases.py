"""A failure while its role is still being decided, and the memory that identifies and signs each error only once."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache

from mining.records import UNEXPLAINED, Identity, Role, Rules, Signature, Trace
from mining.signatures.identity import identify
from mining.signatures.signature import sign
from mining.traces.parser import Standing

# A project's nightly runs repeat the same few thousand errors.
_REMEMBERED = 20_000


@dataclass(slots=True, eq=False)
class Case:
    trace: Trace
    identity: Identity
    signature: Signature
    standing: Standing
    stream: str = ""
    repeats: int = 1
    # Where the last copy ends.
    last_line: int = 0
    role: Role = "cause"
    reason: str = ""
    cause: "Case | None" = None

    @property
    def has_stack(self) -> bool:
        """One frame with no function is only the place that logged the error."""
        frames = self.trace.frames
        return len(frames) > 1 or any(frame.function for frame in frames)

    @property
    def is_cause(self) -> bool:
        return self.role == "cause" and self.standing != "guessed"

    @property
    def is_only_stack(self) -> bool:
        return not self.trace.error_type and not self.trace.message

    @property
    def is_crash(self) -> bool:
        return self.identity.category in ("crash", "native_crash") or self.is_only_stack

    def is_in(self, steps: list[range]) -> bool:
        """Whether its first or last copy lies in one of the steps, which are in order."""
        places = (
            (line, bisect_right(steps, line, key=lambda step: step.start))
            for line in (self.trace.error_line, self.last_line)
        )
        return any(at and line in steps[at - 1] for line, at in places)

    def becomes(self, role: Role, reason: str, cause: "Case | None" = None) -> None:
        self.role, self.reason, self.cause = role, reason, cause


class Assessor:
    """Identifies and signs traces under one set of rules."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._known: dict[tuple[object, ...], tuple[Identity, Signature]] = {}

    def case(self, trace: Trace, standing: Standing, stream: str = "") -> Case:
        identity, signature = self._assess(trace)
        if identity.is_sticky and standing == "survived" and not trace.test_id:
            # No process survives one, whatever level it was logged at.
            standing = "stated"
        return Case(trace, identity, signature, standing, stream, last_line=trace.line_end)

    def unexplained(self) -> Case:
        """What stands for a failed job's cause where its log shows none. It lies on no line."""
        message = "The job failed, and its log does not say why"
        trace = Trace(format=UNEXPLAINED, line_start=0, line_end=0, error_line=0, message=message)
        identity = Identity(category=UNEXPLAINED)
        return Case(trace, identity, sign(trace, identity, self._rules), "guessed", reason="the job failed")

    def identity(self, trace: Trace) -> Identity:
        return identify(trace, self._rules)

    def _assess(self, trace: Trace) -> tuple[Identity, Signature]:
        key = (trace.format, trace.error_type, trace.message, trace.detail, trace.frames)
        known = self._known.get(key) or self._learn(key, replace(trace, test_id=None))
        if trace.test_id and not known[1].frames:
            # Where no frame counts, the test's name stands in for the call site.
            named = (*key, trace.test_id)
            return self._known.get(named) or self._learn(named, trace)
        return known

    def _learn(self, key: tuple[object, ...], trace: Trace) -> tuple[Identity, Signature]:
        if len(self._known) >= _REMEMBERED:
            self._known.clear()
        identity = identify(trace, self._rules)
        known = self._known[key] = identity, sign(trace, identity, self._rules)
        return known


@lru_cache(maxsize=4)
def assessor(rules: Rules) -> Assessor:
    return Assessor(rules)
