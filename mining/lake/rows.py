"""Maps the records of a diagnosis to the lake's rows."""

import dataclasses
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from mining.digests import digest
from mining.records import Diagnosis, Document, Failure, Frame, Platform, Row, Signature, Step, Trace

_DOCUMENT_FIELDS = tuple(
    field.name for field in dataclasses.fields(Document) if field.name not in ("text", "file_stamp")
)
_SIGNATURE_FIELDS = tuple(field.name for field in dataclasses.fields(Signature))
_COMPACT_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_COPIED_TO_FAILURES = (
    "document_id",
    "content_hash",
    "kind",
    "external_id",
    "thread_id",
    "project",
    "created_at",
    "job_key",
    "job_name",
    "event",
    "run_id",
    "commit",
    "branch",
    "runner",
    "duration_s",
    "workflow",
    "attempt",
    "shard",
    "pull_request",
    "base_commit",
    "author",
)


def document_of(row: Row) -> Document:
    """Without its text."""
    stored = {name: row[name] for name in _DOCUMENT_FIELDS if row.get(name) is not None}
    fields: Row = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    fields["steps"] = tuple(Step(*json.loads(step)) for step in row.get("steps") or ())
    return Document(**fields)


def failure_context(document: Row) -> Row:
    """The document's fields that each of its failures carries."""
    return {column: document[column] for column in _COPIED_TO_FAILURES}


def diagnosis_row(document: Row, diagnosis: Diagnosis, rules_hash: str) -> Row:
    return {
        **{column: document[column] for column in ("document_id", "content_hash", "text_id", "job_key")},
        **platform_columns(diagnosis.platform),
        "rules_hash": rules_hash,
        "conclusion": diagnosis.conclusion,
        "failure_count": len(diagnosis.failures),
        "failures_left_out": diagnosis.failures_left_out,
        "is_accounted_for": diagnosis.is_accounted_for,
        "unaccounted": diagnosis.unaccounted,
        "log_runner": diagnosis.runner,
        "stage_reached": diagnosis.stage_reached,
        "tests_finished": diagnosis.tests_finished,
        "suites_ran": diagnosis.suites_ran,
        **dict(zip(("ending_id", "ending", "ending_line"), diagnosis.ending or (None,) * 3, strict=True)),
        "lessons": None,
        "image": diagnosis.platform.image,
        "packages": diagnosis.platform.packages,
    }


def failure_rows(document: Row, diagnosis: Diagnosis, rules_hash: str) -> list[Row]:
    ids = _failure_ids(document["document_id"], diagnosis.failures)
    context = failure_context(document) | {
        "rules_hash": rules_hash,
        "conclusion": diagnosis.conclusion,
        "runner": document["runner"] or diagnosis.runner,
    }
    return [
        {
            **context,
            **_failure_columns(failure),
            "failure_id": failure_id,
            "cause_failure_id": None if failure.cause_index is None else ids[failure.cause_index],
            "runner_up_ids": [ids[index] for index in failure.runner_up_indexes],
        }
        for failure_id, failure in zip(ids, diagnosis.failures, strict=True)
    ]


def signature_row(signature: Signature) -> Row:
    fields = {name: getattr(signature, name) for name in _SIGNATURE_FIELDS}
    # The stored row may not depend on which failure was mined first.
    return fields | {"signature_frames": signature.frames, "title": signature.masked_title or signature.title}


def platform_columns(platform: Platform) -> Row:
    return {
        "backend": platform.backend,
        "accelerator": platform.accelerator,
        "backend_is_weak": platform.is_weak,
        "os": platform.os,
        "gpu_model": platform.gpu_model,
        "gpu_arch": platform.gpu_arch,
        "driver_version": platform.driver_version,
        "toolkit_version": platform.toolkit_version,
        "framework_version": platform.framework_version,
        "platform_evidence": platform.evidence,
    }


def _failure_ids(document_id: str, failures: tuple[Failure, ...]) -> list[str]:
    """Made from where each failure is, not from its signature, so that most outlast a change of rules."""
    earlier: Counter[tuple[str, str]] = Counter()
    ids = []
    for failure in failures:
        place = (str(failure.trace.error_line), failure.trace.test_id or "")
        ids.append(digest(document_id, *place, str(earlier[place])))
        earlier[place] += 1
    return ids


def _failure_columns(failure: Failure) -> Row:
    trace, identity = failure.trace, failure.identity
    return {
        "format": trace.format,
        # An unexplained failure is on no line.
        "line_start": trace.line_start or None,
        "line_end": trace.line_end or None,
        "error_line": trace.error_line or None,
        "error_type": trace.error_type,
        "message": trace.message,
        "detail": trace.detail or None,
        "frames": tuple(map(_frame_text, trace.frames)),
        "signed_from": signed_from(trace.frames, trace.chain, failure.scope),
        "test_id": trace.test_id,
        "error_code": identity.error_code,
        "is_gpu": identity.is_gpu,
        "category": identity.category,
        "signature_id": failure.signature.signature_id,
        "title": failure.signature.title,
        "repeats": failure.repeats,
        "role": failure.role,
        "role_reason": failure.role_reason,
        "may_have_failed": failure.may_have_failed,
        "is_primary": failure.is_primary,
        "confidence": failure.confidence,
        "stage": failure.stage,
        "suite": failure.suite,
        "step": failure.step,
        "process": failure.process,
        "excerpt": failure.excerpt,
        "repro_command": failure.repro_command,
        "seed": failure.seed,
        **platform_columns(failure.platform),
    }


def signed_from(frames: Sequence[Frame], chain: Sequence[Trace] = (), scope: str | None = None) -> str:
    links = [(link.format, link.error_type, link.message, link.detail, link.frames) for link in chain]
    return _COMPACT_JSON.encode((frames, links, scope))


def trace_of(row: Mapping[str, Any]) -> tuple[Trace, str | None]:
    """All that a stored failure was signed from: its trace, without line numbers, and its scope."""

    def trace(format_name: str, error_type: str | None, message: str, detail: str, frames: list[Any]) -> Trace:
        said: Row = {"format": format_name, "error_type": error_type, "message": message, "detail": detail}
        return Trace(line_start=1, line_end=1, error_line=1, frames=tuple(Frame(*each) for each in frames), **said)

    frames, links, scope = json.loads(row["signed_from"])
    stored = trace(row["format"], row["error_type"], row["message"] or "", row["detail"] or "", frames)
    return dataclasses.replace(stored, test_id=row["test_id"], chain=tuple(trace(*link) for link in links)), scope


def _frame_text(frame: Frame) -> str:
    place = f"{frame.file}:{frame.line}" if frame.file and frame.line else frame.file or frame.module
    return f"{frame.function} ({place})" if frame.function and place else frame.function or place or "?"
