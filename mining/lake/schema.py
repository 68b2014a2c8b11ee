"""Every stored table and column, declared once. The Arrow schemas and the data dictionary derive from this."""

from dataclasses import dataclass
from typing import Literal

FORMAT_VERSION = 1

# Named as DuckDB names them.
ColumnType = Literal["VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "TIMESTAMPTZ", "VARCHAR[]", "DOUBLE[]"]

COLUMNS: dict[str, tuple[ColumnType, str]] = {
    # Documents
    "document_id": ("VARCHAR", "Id of a document, derived from its origin and external id"),
    "source": ("VARCHAR", "Name of the source that stored it"),
    "origin": ("VARCHAR", "What external_id is unique within"),
    "kind": ("VARCHAR", "report or ci_job"),
    "external_id": ("VARCHAR", "The import's id, the service's id, or the file's path"),
    "thread_id": ("VARCHAR", "One incident: shared by a thread's posts and its mirrors; a job attempt has its own"),
    "project": ("VARCHAR", "Project, such as owner/repo"),
    "url": ("VARCHAR", "Where a person can see it"),
    "title": ("VARCHAR", "One-line title"),
    "created_at": ("TIMESTAMPTZ", "When the document was written or the job started (UTC); null if unknown"),
    "labels": ("VARCHAR[]", "The tracker's labels"),
    "state": ("VARCHAR", "The tracker's state, such as open or closed"),
    "resolution": ("VARCHAR", "How the report was resolved"),
    "duplicate_of": ("VARCHAR", "The report that the tracker marks this one a duplicate of"),
    "content_hash": ("VARCHAR", "Digest of the document's fields and text; it changes when they do"),
    "text_id": ("VARCHAR", "Digest of the document's id and text; null where it has no text"),
    "text_bytes": ("BIGINT", "Size of the text as UTF-8"),
    "text_dropped": ("BOOLEAN", "Whether retention has removed the text"),
    "text": ("VARCHAR", "The text as it arrived, with secrets redacted"),
    "stored_at": ("TIMESTAMPTZ", "When the row was written (UTC)"),
    # Jobs
    "job_name": ("VARCHAR", "Name of the CI job"),
    "job_key": ("VARCHAR", "Digest of project, job name and runner labels; null for a job with neither"),
    "workflow": ("VARCHAR", "Workflow or pipeline that the job belongs to"),
    "event": ("VARCHAR", "What started the run, such as push or pull_request"),
    "run_id": ("VARCHAR", "The service's id of the run"),
    "attempt": ("BIGINT", "Which attempt of the job this is, from 1"),
    "conclusion": ("VARCHAR", "success, failure, timed_out, cancelled or skipped"),
    "commit": ("VARCHAR", "Commit that the job tested"),
    "branch": ("VARCHAR", "Branch that the job tested"),
    "runner": ("VARCHAR", "Machine that ran the job"),
    "runner_labels": ("VARCHAR[]", "Labels of the runner"),
    "duration_s": ("DOUBLE", "How long the job ran, in seconds"),
    "log_status": ("VARCHAR", "stored, cut, expired, missing or not_wanted"),
    # Failures
    "rules_hash": ("VARCHAR", "Digest of the rules that mined it"),
    "failure_count": ("BIGINT", "Rows that the document has in failures"),
    "failures_left_out": ("BIGINT", "Distinct failures beyond the limit for one document"),
    "failure_id": ("VARCHAR", "Id of a distinct failure in a document"),
    "format": ("VARCHAR", "The parser that found it, such as pytest or gdb"),
    "line_start": ("BIGINT", "First line of the first copy, from 1"),
    "line_end": ("BIGINT", "Last line of the first copy"),
    "error_line": ("BIGINT", "The line that states the error"),
    "repeats": ("BIGINT", "How many copies the document holds"),
    "role": ("VARCHAR", "cause, wrapper, victim or survived; only causes are ranked"),
    "role_reason": ("VARCHAR", "Why it has this role"),
    "cause_failure_id": ("VARCHAR", "For a wrapper or victim: its cause, where known"),
    "is_primary": ("BOOLEAN", "True for the one failure that best explains the document"),
    "error_type": ("VARCHAR", "Exception class, signal or kind of error, as found"),
    "message": ("VARCHAR", "The error's message, without log prefixes"),
    "frames": ("VARCHAR[]", "The stack, innermost call first"),
    "test_id": ("VARCHAR", "The test that failed"),
    "error_code": ("VARCHAR", "Decoded identity with its namespace, such as runtime:901 or xid:79"),
    "is_gpu": ("BOOLEAN", "Whether the error comes from the GPU stack"),
    "category": ("VARCHAR", "Kind of error, such as out_of_memory or build"),
    "excerpt": ("VARCHAR", "The lines around the error; kept when retention drops the text"),
    "repro_command": ("VARCHAR", "Command that reproduces it, where the log gives one"),
    "seed": ("VARCHAR", "Random seed, where the log gives one"),
    # Platforms
    "backend": ("VARCHAR", "cuda, rocm, xpu, mps, other, cpu or unknown"),
    "backend_is_weak": ("BOOLEAN", "True where only wording such as 'CUDA error' speaks for the backend"),
    "os": ("VARCHAR", "linux, windows, macos or unknown"),
    "gpu_model": ("VARCHAR", "GPU product, such as A100 or MI300X"),
    "gpu_arch": ("VARCHAR", "GPU architecture, such as sm_86 or gfx90a"),
    "driver_version": ("VARCHAR", "Version of the GPU driver"),
    "toolkit_version": ("VARCHAR", "Version of CUDA, ROCm or oneAPI"),
    "framework_version": ("VARCHAR", "Framework and its version, such as torch 2.5.1"),
    "platform_evidence": ("VARCHAR[]", "What the platform was read from"),
    # Signatures and families
    "signature_id": ("VARCHAR", "Id of the failure's exact normalised form"),
    "hard_key": ("VARCHAR", "The decoded error; signatures with different keys are never grouped"),
    "template": ("VARCHAR", "The message with its variable parts masked"),
    "signature_frames": ("VARCHAR[]", "The frames that count, innermost first"),
    "terms": ("VARCHAR[]", "What TF-IDF compares"),
    "weights": ("DOUBLE[]", "Each term's weight before IDF"),
    "cluster_id": ("VARCHAR", "The id that grouping gave, before inheritance and corrections"),
    "nearest_signature_id": ("VARCHAR", "The member that it joined by; null for a family's founder"),
    "score": ("DOUBLE", "Similarity to that member, from 0 to 1"),
    "shared_terms": ("VARCHAR[]", "The terms that added most to the score"),
    "old_signature_id": ("VARCHAR", "The failure's signature under earlier rules"),
    "batch_id": ("VARCHAR", "Id of the write that the row came with"),
    "is_same_error": ("BOOLEAN", "False where the old failure is gone and the document's primary one stands in"),
    "family_id": ("VARCHAR", "Id of the family; it lasts"),
    "ruling": ("VARCHAR", "cluster, signature, failure, alias or note; inherit, retired and settled are bookkeeping"),
    "subject_id": ("VARCHAR", "The cluster, signature, failure or family that the ruling is about"),
    "is_muted": ("BOOLEAN", "Whether a person has hidden the family from rankings"),
    "owner": ("VARCHAR", "Who the family is assigned to"),
    "tickets": ("VARCHAR[]", "Tickets that people linked to the family"),
    "correction_id": ("BIGINT", "Number of the correction, from 1"),
    "action": ("VARCHAR", "merge, split, rename, mute, link or assign"),
    "other_family_id": ("VARCHAR", "The family that was merged in or split off"),
    "value": ("VARCHAR", "The title, ticket, owner or setting"),
    "anchors": ("VARCHAR", "The failures that it was made on, as JSON"),
    "undone_at": ("TIMESTAMPTZ", "When the correction was undone (UTC)"),
    # Pulls
    "pull_id": ("VARCHAR", "Id of one pull of one window of a source"),
    "source_type": ("VARCHAR", "Type of the source, such as github_actions"),
    "projects": ("VARCHAR[]", "Projects that the pull covers"),
    "started_at": ("TIMESTAMPTZ", "When the pull began (UTC)"),
    "finished_at": ("TIMESTAMPTZ", "When the pull ended (UTC); null if it is running or was killed"),
    "window_start": ("TIMESTAMPTZ", "Start of the pull's window (UTC), included; null for no bound"),
    "window_end": ("TIMESTAMPTZ", "End of the pull's window (UTC), excluded; null for no bound"),
    "stored_through": ("TIMESTAMPTZ", "All that changed from window_start up to this time is stored (UTC)"),
    "moves_cursor": ("BOOLEAN", "False for a backfill"),
    "cursor_key": ("VARCHAR", "Digest of the source's type, url, project and filters; each has a cursor of its own"),
    "history_start": ("TIMESTAMPTZ", "Where the source's first pull started (UTC): the cursor is counted from here"),
    "catches_up": ("BOOLEAN", "Whether the pull also asked again for what earlier pulls left unfinished"),
    "unfinished": ("VARCHAR[]", "Builds or threads that a later pull must ask for again"),
    "resume_state": ("VARCHAR", "What the connector needs in order to go on, as JSON"),
    "outcome": ("VARCHAR", "running, done, paused or failed"),
    "documents_seen": ("BIGINT", "Documents that the source gave"),
    "documents_stored": ("BIGINT", "Those that were new or changed"),
    "gaps": ("VARCHAR", "Counts of what was skipped, cut or unreadable, by kind, as JSON"),
    "error": ("VARCHAR", "Why the pull stopped early"),
    "name": ("VARCHAR", "Name of a setting or mark"),
}


@dataclass(frozen=True)
class TableSpec:
    """A Delta table. No two rows share a `key`."""

    name: str
    row: str
    key: tuple[str, ...]
    columns: tuple[str, ...]


def _table(name: str, row: str, *, key: str, columns: str) -> TableSpec:
    return TableSpec(name, row, tuple(key.split()), tuple(f"{key} {columns}".split()))


_PLATFORM = "backend backend_is_weak os gpu_model gpu_arch driver_version toolkit_version framework_version"

DOCUMENTS = _table(
    "documents",
    "A report or job attempt, without its text",
    key="document_id",
    columns="""source origin kind external_id thread_id project url title created_at labels state resolution
        duplicate_of job_name job_key workflow event run_id attempt conclusion commit branch runner runner_labels
        duration_s log_status content_hash text_id text_bytes text_dropped stored_at""",
)
TEXTS = _table("texts", "One version of a document's text", key="text_id", columns="document_id stored_at text")
DIAGNOSES = _table(
    "diagnoses",
    "A mined document: one with text, or a failed job",
    key="document_id",
    columns=f"content_hash text_id rules_hash job_key conclusion failure_count failures_left_out {_PLATFORM}",
)
JOB_LABELS = _table(
    "job_labels",
    "The platform that a job's name and runner labels show",
    key="job_key",
    columns=f"rules_hash {_PLATFORM}",
)
FAILURES = _table(
    "failures",
    "A distinct failure in a document, with the document's fields that rankings need",
    key="failure_id",
    columns=f"""document_id content_hash rules_hash kind external_id thread_id project created_at job_key job_name
        event run_id conclusion commit branch runner duration_s format
        line_start line_end error_line repeats role role_reason cause_failure_id is_primary error_type message frames
        test_id error_code is_gpu category signature_id excerpt repro_command seed {_PLATFORM} platform_evidence""",
)
SIGNATURES = _table(
    "signatures",
    "An exact normalised form of a failure",
    key="signature_id",
    columns="hard_key title template signature_frames terms weights",
)
MEMBERS = _table(
    "members",
    "The cluster that grouping put a signature in",
    key="signature_id",
    columns="hard_key cluster_id title nearest_signature_id score shared_terms stored_at",
)
SUCCESSIONS = _table(
    "successions",
    "A failure whose signature changed with the rules, until its family's id has been handed on",
    key="batch_id document_id old_signature_id signature_id",
    columns="is_same_error",
)
CORRECTIONS = _table(
    "corrections",
    "A person's correction",
    key="correction_id",
    columns="action family_id other_family_id value anchors stored_at undone_at",
)
RULINGS = _table(
    "rulings",
    "Where inherited ids and corrections overrule grouping",
    key="ruling subject_id",
    columns="family_id title is_muted owner tickets",
)
PULLS = _table(
    "pulls",
    "One pull of one window of a source",
    key="pull_id",
    columns="""source source_type projects started_at finished_at window_start window_end stored_through moves_cursor
        cursor_key history_start catches_up unfinished resume_state outcome documents_seen documents_stored gaps error
        stored_at""",
)
MARKS = _table(
    "marks", "A named value, such as the week of the last summary sent", key="name", columns="value stored_at"
)

TABLES = (
    DOCUMENTS,
    TEXTS,
    DIAGNOSES,
    JOB_LABELS,
    FAILURES,
    SIGNATURES,
    MEMBERS,
    SUCCESSIONS,
    CORRECTIONS,
    RULINGS,
    PULLS,
    MARKS,
)
