"""The records that pass between stages. Line numbers count from 1 in the text as it arrived, split on LF only."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from mining.digests import digest

# A row of a table or a query, or an object of a service's JSON.
Row = dict[str, Any]
Kind = Literal["report", "ci_job"]
Conclusion = Literal["success", "failure", "timed_out", "cancelled", "skipped"]
LogStatus = Literal["stored", "cut", "expired", "missing", "not_wanted", "undecoded"]
Role = Literal["cause", "wrapper", "victim", "survived"]
Backend = Literal["cuda", "rocm", "xpu", "mps", "other", "cpu", "unknown"]
Stage = Literal["setup", "build", "collection", "test"]
Confidence = Literal["high", "medium", "low", "status_only"]
OperatingSystem = Literal["linux", "windows", "macos", "unknown"]

FAILED_CONCLUSIONS: tuple[Conclusion, ...] = ("failure", "timed_out")
UNEXPLAINED = "unexplained"
# The file that makes a folder a lake.
LAKE_MARKER = "failmine-lake.json"
# The file that makes a folder one week's report.
REPORT_MARKER = "failmine-week.json"
# In the head of every page that failmine writes.
PAGE_MARKER = '<meta name="generator" content="failmine">'


class Step(NamedTuple):
    """One step of a job, as its service or import states it."""

    name: str
    conclusion: Conclusion | None = None
    # Seconds since 1970, by which a time-stamped log's lines can be given to their steps.
    started_s: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """A description, comment, post, mail, file or job attempt, as a source yields it."""

    # What `external_id` is unique within, such as "import:PROJECT", "file" or "github_issues:HOST/OWNER/REPO".
    # Never the source's name: two routes to one document must give one row.
    origin: str
    external_id: str
    kind: Kind
    project: str
    text: str | None = None
    # Shared by a thread's posts and its mirrors: the canonical URL where there is one. None stands alone.
    thread_id: str | None = None
    url: str | None = None
    title: str | None = None
    created_at: datetime | None = None
    labels: tuple[str, ...] = ()
    state: str | None = None
    resolution: str | None = None
    duplicate_of: str | None = None
    job_name: str | None = None
    workflow: str | None = None
    event: str | None = None
    run_id: str | None = None
    attempt: int | None = None
    conclusion: Conclusion | None = None
    commit: str | None = None
    branch: str | None = None
    runner: str | None = None
    runner_labels: tuple[str, ...] = ()
    duration_s: float | None = None
    shard: str | None = None
    pull_request: int | None = None
    base_commit: str | None = None
    author: str | None = None
    image: str | None = None
    # In the order in which they ran.
    steps: tuple[Step, ...] = ()
    # For a pull request's job: the branch that it is to be merged into, and the files that it changes.
    target_branch: str | None = None
    changed_paths: tuple[str, ...] = ()
    # The pull request's own commit, where `commit` is a trial merge of it into the target branch.
    head_commit: str | None = None
    # True for a row that stands for what a run did, or has yet to do, outside the jobs that it lists.
    is_whole_run: bool | None = None
    # Only on a row that stands for a whole run: the ids of the runs that it started, and of theirs.
    child_runs: tuple[str, ...] = ()
    # True where the pipeline passes even if this job fails.
    is_allowed_to_fail: bool | None = None
    # True where the source's owner declares that it holds every job, so that a pass read from a log counts.
    in_complete_set: bool | None = None
    # For a closed issue: the address of the pull request or commit that closed it.
    fixed_by: str | None = None
    # For a report, the jobs and runs that it links; for a job, its own address and its run's.
    links: tuple[str, ...] = ()
    # None is read as "stored" where there is text, else "missing".
    log_status: LogStatus | None = None
    # How the files source knows this file again without reading it. It is no part of the content.
    file_stamp: str | None = None

    @property
    def document_id(self) -> str:
        return digest(self.origin, self.external_id)


class Frame(NamedTuple):
    """One call in a stack. `module` is a shared library or binary."""

    function: str | None = None
    file: str | None = None
    line: int | None = None
    module: str | None = None


# Never changed, yet not frozen: a dense log makes these by the ten thousand, and freezing triples the cost.
@dataclass(unsafe_hash=True, slots=True, kw_only=True)
class Trace:
    """One error as a parser found it, without log prefixes."""

    format: str
    line_start: int
    line_end: int
    error_line: int
    error_type: str | None = None
    message: str = ""
    # Innermost first, whatever order the format prints them in.
    frames: tuple[Frame, ...] = ()
    test_id: str | None = None
    # Lines that state the same fault more exactly: a kernel's assertion, an NCCL WARN line, a query stack.
    detail: str = ""
    # The other links of an exception chain, root first.
    chain: tuple["Trace", ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """What an error is, whatever its spelling."""

    category: str
    is_gpu: bool = False
    error_code: str | None = None
    # After it, every later GPU call of the process fails too.
    is_sticky: bool = False
    # The backend that the error's own origin shows. "cuda" says little, as ROCm builds use its names too.
    backend: Backend | None = None
    # With the backend "other", which accelerator or API the origin is.
    accelerator: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Signature:
    """The exact normalised form of a failure. Equal ids mean that all other fields but the title are equal."""

    signature_id: str
    # Signatures with different hard keys never share a family.
    hard_key: str
    # Of this very failure, with its numbers.
    title: str = field(compare=False)
    # The same for all failures with this id.
    masked_title: str = ""
    template: str
    # The message's masked first line, if it says enough to know the error by.
    headline: str | None = None
    frames: tuple[str, ...] = ()
    # What TF-IDF compares, with each term's weight before IDF.
    terms: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    is_bare_crash: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Platform:
    """Where something ran. Unknown stays unknown."""

    backend: Backend = "unknown"
    # With the backend "other", which one it is: tpu, ascend, gaudi, neuron, ...
    accelerator: str | None = None
    # True where only wording such as "CUDA error" speaks for the backend.
    is_weak: bool = False
    os: OperatingSystem = "unknown"
    gpu_model: str | None = None
    gpu_arch: str | None = None
    driver_version: str | None = None
    toolkit_version: str | None = None
    framework_version: str | None = None
    evidence: tuple[str, ...] = ()
    # Only for a whole document: its container image, and the packages that it lists as "name==version".
    image: str | None = None
    packages: tuple[str, ...] = ()


# Not frozen, for the same reason as Trace.
@dataclass(unsafe_hash=True, slots=True, kw_only=True)
class Failure:
    """A distinct failure in a document."""

    trace: Trace
    identity: Identity
    signature: Signature
    # Where it says too little to be known again elsewhere: the thread that its signature is confined to.
    scope: str | None = None
    platform: Platform
    role: Role = "cause"
    role_reason: str = ""
    # For a survived one or a wrapper: only the output that followed speaks for that, so it may be a failure of its own.
    may_have_failed: bool = False
    # What it scored against the document's other errors: points, each with its reason.
    evidence: tuple[tuple[int, str], ...] = ()
    # For a wrapper or victim: its cause's position in `Diagnosis.failures`.
    cause_index: int | None = None
    is_primary: bool = False
    # Only for a primary failure. The runners-up are positions in `Diagnosis.failures`.
    confidence: Confidence | None = None
    runner_up_indexes: tuple[int, ...] = ()
    stage: Stage | None = None
    suite: str | None = None
    step: str | None = None
    process: str | None = None
    repeats: int = 1
    excerpt: str = ""
    repro_command: str | None = None
    seed: str | None = None


class Ending(NamedTuple):
    """The last that a failed step said."""

    # The same for steps that end in the same words, with other paths, numbers and names.
    ending_id: str
    text: str
    line: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagnosis:
    """All that one document shows."""

    failures: tuple[Failure, ...]
    platform: Platform
    # A job's own conclusion, else what its log decides. None for a report, or a job with neither.
    conclusion: Conclusion | None = None
    # Distinct failures beyond `Limits.failures_per_document`.
    failures_left_out: int = 0
    # For a failed job: whether its causes cover all that its log counts as failed, and if not, what is left over.
    # With no conclusion: why a log that ends well is not called passed.
    is_accounted_for: bool = True
    unaccounted: str | None = None
    # The machine that the log names.
    runner: str | None = None
    # How far the job got, and the suites that ran to their end. None where the log does not say.
    stage_reached: Stage | None = None
    tests_finished: bool | None = None
    suites_ran: tuple[str, ...] | None = None
    # Only for a failed job whose cause is unknown or in doubt.
    ending: Ending | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ErrorPattern:
    """A user's rule: a line that matches `pattern` (RE2 syntax) states an error of this kind."""

    name: str
    pattern: str
    category: str = "other"
    is_gpu: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesson:
    """A person's word that such a line is the cause in a project's documents, or is never one."""

    # Those of its correction.
    number: int = 0
    made_by: str = ""
    project: str
    # The line that they chose, without its prefix.
    text: str
    is_noise: bool = False
    document_id: str
    line: int
    # The line that the rules took for the cause there. Empty if they found none.
    instead_of: str = ""
    # The line stood outside what failed, as in a step that passed.
    is_elsewhere: bool = False

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Lesson":
        """Of a stored correction."""
        return cls(**json.loads(row["lesson"]) | {"number": row["correction_id"], "made_by": row["made_by"]})

    @property
    def claim(self) -> str:
        return "never a cause" if self.is_noise else "the cause"


@dataclass(frozen=True, slots=True, kw_only=True)
class RunnerLabel:
    """A user's rule: a runner label that matches `pattern` (RE2 syntax) is this platform."""

    pattern: str
    backend: Backend | None = None
    gpu_model: str | None = None
    gpu_arch: str | None = None
    os: OperatingSystem | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """A user's additions to the built-in knowledge. They win over it."""

    errors: tuple[ErrorPattern, ...] = ()
    # RE2 patterns, searched in a frame's function, file and module.
    skip_frames: tuple[str, ...] = ()
    runners: tuple[RunnerLabel, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """Caps on what one input may cost. Whatever passes one is counted and shown."""

    log_bytes: int = 128 * 2**20
    line_chars: int = 100_000
    archive_bytes: int = 64 * 2**30
    archive_depth: int = 4
    failures_per_document: int = 50_000
