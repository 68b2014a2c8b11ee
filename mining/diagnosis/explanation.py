"""A diagnosis in words and in rows: what was found, and the reasons for each judgement."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mining.diagnosis.assessing import NO_REASON
from mining.diagnosis.messages import headline
from mining.records import UNEXPLAINED, Confidence, Diagnosis, Failure, Frame, Platform, Rules
from mining.signatures.signature import Description, describe
from mining.traces.findings import FINDING

SHOWN_FRAMES = 12
_SHOWN_MESSAGE_LINES = 6
_SHOWN_CHARS = 400
_LABEL_WIDTH = 11
_CONFIDENCE: dict[Confidence, str] = {
    "high": "high: a known format or a tool's verdict states it, and nothing shows that the job got over it",
    "medium": "medium: a tool calls it an error just before the end, or the job died of it",
    "low": "low: it is the best of weak candidates",
    "status_only": "no reason: the log says that something failed, but not why",
}


def in_words(diagnosis: Diagnosis, rules: Rules, most: int | None = None) -> Iterator[str]:
    """The lines of a readable account: the primary failure first, then causes, and at most `most` in all."""
    yield _summary(diagnosis)
    if diagnosis.unaccounted:
        yield f"{'There may be more' if diagnosis.conclusion else 'It may have failed'}: {diagnosis.unaccounted}."
    order = sorted(diagnosis.failures, key=lambda failure: (not failure.is_primary, failure.role != "cause"))
    for failure in order[:most]:
        yield ""
        yield from _account(failure, diagnosis, rules)
    if not diagnosis.failures and diagnosis.platform.evidence:
        yield from _labelled("Platform", _platform(diagnosis.platform))


def as_rows(diagnosis: Diagnosis) -> list[dict[str, Any]]:
    """One row a failure, under the names that the `failures` view uses."""
    return [_row(failure, diagnosis) for failure in diagnosis.failures]


def _row(failure: Failure, diagnosis: Diagnosis) -> dict[str, Any]:
    trace, platform = failure.trace, failure.platform
    cause = None if failure.cause_index is None else diagnosis.failures[failure.cause_index]
    values = (
        *(trace.error_line or None, trace.line_start or None, trace.line_end or None),
        *(failure.is_primary, failure.role, failure.role_reason, cause and cause.trace.error_line, failure.repeats),
        *(trace.error_type, trace.message, [_place(frame) for frame in trace.frames], trace.test_id),
        *(failure.identity.error_code, failure.identity.is_gpu, failure.identity.category),
        *(failure.signature.signature_id, failure.signature.title),
        *(platform.backend, platform.os, platform.gpu_model, platform.gpu_arch, list(platform.evidence)),
        *(failure.repro_command, failure.seed),
        *(failure.confidence, [diagnosis.failures[at].trace.error_line for at in failure.runner_up_indexes]),
        *(failure.stage, failure.suite, failure.step, failure.process),
    )
    return dict(zip(COLUMNS, values, strict=True))


COLUMNS = (
    *("error_line", "line_start", "line_end"),
    *("is_primary", "role", "role_reason", "cause_line", "repeats"),
    *("error_type", "message", "frames", "test_id"),
    *("error_code", "is_gpu", "category"),
    *("signature_id", "title"),
    *("backend", "os", "gpu_model", "gpu_arch", "platform_evidence"),
    *("repro_command", "seed"),
    *("confidence", "runner_up_lines"),
    *("stage", "suite", "step", "process"),
)


def _summary(diagnosis: Diagnosis) -> str:
    undecided = "A job whose log ends well" if diagnosis.unaccounted else "A report"
    what = {None: undecided, "success": "A job that seems to have passed"}.get(
        diagnosis.conclusion, "A job that failed"
    )
    roles = Counter(failure.role for failure in diagnosis.failures)
    counts = [f"{count:,} {role}{'s' * (count > 1 and role != 'survived')}" for role, count in sorted(roles.items())]
    if diagnosis.failures_left_out:
        counts.append(f"{diagnosis.failures_left_out:,} more beyond limits.failures_per_document")
    return f"{what}: {', '.join(counts) or 'no failure found'}."


def _account(failure: Failure, diagnosis: Diagnosis, rules: Rules) -> Iterator[str]:
    trace, identity = failure.trace, failure.identity
    # A finding is signed by its kind of file, whatever its words and place.
    description = describe(NO_REASON if trace.format in (FINDING, UNEXPLAINED) else trace, identity, rules)
    yield failure.signature.title + ("  (primary)" if failure.is_primary else "")
    kind = (
        identity.error_code,
        identity.category,
        "GPU error" if identity.is_gpu else "not a GPU error",
        identity.is_sticky and "sticky",
    )
    parts = {
        "Found": [_where(failure)] if trace.error_line else [],
        "Test": [trace.test_id or ""],
        "Running": [", ".join(filter(None, (failure.step, failure.process and f"process {failure.process}")))],
        "Error": [
            *headline(trace).split("\n")[:_SHOWN_MESSAGE_LINES],
            *trace.detail.split("\n")[:_SHOWN_MESSAGE_LINES],
        ],
        "Chained": [f"line {link.error_line}: {headline(link)}".split("\n")[0] for link in trace.chain],
        "Identity": [", ".join(part for part in kind if part)],
        "Role": [_role(failure, diagnosis)],
        "Evidence": [f"{points:+} {why}" for points, why in failure.evidence],
        "Sure?": _confidence(failure, diagnosis),
        "Signature": [
            f"{failure.signature.signature_id}, within {failure.signature.hard_key}",
            failure.signature.template.split("\n")[0],
        ],
        "Masked": [", ".join(f"{masked.text} as {masked.mask}" for masked in description.masked)],
        "Frames": _frames(description),
        "Platform": _platform(failure.platform),
        "Reproduce": [failure.repro_command or "", f"seed {failure.seed}" if failure.seed else ""],
    }
    for label, texts in parts.items():
        yield from _labelled(label, texts)


def _labelled(label: str, texts: list[str]) -> Iterator[str]:
    for index, text in enumerate(filter(None, texts)):
        shown = text if len(text) <= _SHOWN_CHARS or label == "Reproduce" else text[:_SHOWN_CHARS] + "..."
        yield f"  {'' if index else label:<{_LABEL_WIDTH}}{shown}"


def _where(failure: Failure) -> str:
    trace = failure.trace
    span = f" of {trace.line_start}-{trace.line_end}" if trace.line_end > trace.line_start else ""
    copies = f", {failure.repeats:,} copies" if failure.repeats > 1 else ""
    place = f" at {_place(trace.frames[0])}" if trace.format == FINDING else ""
    return f"line {trace.error_line}{span}, read as {trace.format}{place}{copies}"


def _role(failure: Failure, diagnosis: Diagnosis) -> str:
    said = f"{failure.role}: {failure.role_reason}"
    if failure.cause_index is None or "line" in failure.role_reason:
        return said
    return f"{said} (its cause is on line {diagnosis.failures[failure.cause_index].trace.error_line})"


def _confidence(failure: Failure, diagnosis: Diagnosis) -> list[str]:
    rivals = (diagnosis.failures[at].trace for at in failure.runner_up_indexes)
    others = [f"or line {trace.error_line}: {headline(trace)}".split("\n")[0] for trace in rivals]
    if failure.confidence and failure.role_reason.startswith("lesson "):
        return [f"{failure.confidence}: a person has taught it"]
    return [_CONFIDENCE[failure.confidence], *others] if failure.confidence else []


def _frames(description: Description) -> list[str]:
    if not description.frames:
        return []
    shown = [
        f"+ {_place(note.frame)}" if note.counted else f"- {_place(note.frame)}  ({note.why})"
        for note in description.frames[:SHOWN_FRAMES]
    ]
    if rest := description.frames[SHOWN_FRAMES:]:
        shown.append(f"and {len(rest)} further out, of which {sum(note.counted for note in rest)} counted")
    return [f"{description.call_site} Innermost first; + counted.", *shown]


def _place(frame: Frame) -> str:
    file = f"{frame.file}:{frame.line}" if frame.file and frame.line else frame.file
    function = frame.function if len(frame.function or "") <= 100 else f"{frame.function:.100}..."
    return " in ".join(filter(None, (function, file or frame.module))) or "?"


def _platform(platform: Platform) -> list[str]:
    versions = {
        "driver": platform.driver_version,
        "toolkit": platform.toolkit_version,
        "framework": platform.framework_version,
    }
    facts = (
        f"backend {platform.backend}" + (" (weak evidence)" if platform.is_weak else ""),
        f"OS {platform.os}",
        platform.gpu_model,
        platform.gpu_arch,
        *(f"{name} {version}" for name, version in versions.items() if version),
    )
    return [", ".join(filter(None, facts)), *platform.evidence]
