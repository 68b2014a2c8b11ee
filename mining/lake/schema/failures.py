"""The tables of what mining found."""

from mining.lake.schema.spec import Columns, table

COLUMNS: Columns = {
    "rules_hash": ("VARCHAR", "Digest of the rules that mined it"),
    "failure_count": ("BIGINT", "Rows that the document has in failures"),
    "failures_left_out": ("BIGINT", "Distinct failures beyond the limit for one document"),
    "is_accounted_for": ("BOOLEAN", "Whether the job's causes cover all that its log counts as failed"),
    "unaccounted": ("VARCHAR", "What the log counts as failed and no cause covers, in words"),
    "log_runner": ("VARCHAR", "The machine that the log names"),
    "stage_reached": ("VARCHAR", "How far the job got: setup, build, collection or test; null if its log does not say"),
    "tests_finished": ("BOOLEAN", "Whether the last test run came to its end; null if the log shows none"),
    "suites_ran": ("VARCHAR[]", "The suites that ran to their end, passing or not; null if the log lists none"),
    "lessons": ("VARCHAR", "The numbers of the project's lessons that the document has been held against"),
    "ending": ("VARCHAR", "For a failed job whose cause is unknown or in doubt: the last lines of its failed step"),
    "ending_id": ("VARCHAR", "The same for steps that end in the same words"),
    "ending_line": ("BIGINT", "The last of those lines"),
    "packages": ("VARCHAR[]", "Installed packages that the log lists, as name==version"),
    "failure_id": ("VARCHAR", "Id of a distinct failure in a document"),
    "format": ("VARCHAR", "The parser that found it, such as pytest or gdb"),
    "line_start": ("BIGINT", "First line of the first copy, from 1"),
    "line_end": ("BIGINT", "Last line of the first copy"),
    "error_line": ("BIGINT", "The line that states the error"),
    "repeats": ("BIGINT", "How many copies the document holds"),
    "role": ("VARCHAR", "cause, wrapper, victim or survived; only causes are ranked"),
    "role_reason": ("VARCHAR", "Why it has this role"),
    "may_have_failed": ("BOOLEAN", "True for a survived error or wrapper that may yet be a failure of its own"),
    "cause_failure_id": ("VARCHAR", "For a wrapper or victim: its cause, where known"),
    "is_primary": ("BOOLEAN", "True for the one failure that best explains the document"),
    "confidence": ("VARCHAR", "For a primary failure: high, medium, low, or status_only if no line says why"),
    "runner_up_ids": ("VARCHAR[]", "For a primary failure of low confidence: the next two candidates"),
    "stage": ("VARCHAR", "Where in the job it happened: setup, build, collection or test; null if unknown"),
    "suite": ("VARCHAR", "The test's file, class or CTest name, as suites_ran lists it"),
    "step": ("VARCHAR", "The step as the service names it, else the step, command or builder that was running"),
    "process": ("VARCHAR", "The rank, worker or container that printed it, where the log names one"),
    "error_type": ("VARCHAR", "Exception class, signal or kind of error, as found"),
    "message": ("VARCHAR", "The error's message, without log prefixes"),
    "detail": ("VARCHAR", "Lines that state the fault more exactly, such as a kernel's assertion"),
    "frames": ("VARCHAR[]", "The stack, innermost call first"),
    "signed_from": ("VARCHAR", "JSON: the frames, chained errors and scope from which it can be signed again"),
    "test_id": ("VARCHAR", "The test that failed"),
    "error_code": ("VARCHAR", "Decoded identity with its namespace, such as runtime:901 or xid:79"),
    "is_gpu": ("BOOLEAN", "Whether the error comes from the GPU stack"),
    "category": ("VARCHAR", "Kind of error, such as out_of_memory or build"),
    "excerpt": ("VARCHAR", "The lines around the error; kept when retention drops the text"),
    "repro_command": ("VARCHAR", "Command that reproduces it, where the log gives one"),
    "seed": ("VARCHAR", "Random seed, where the log gives one"),
    # Platforms
    "backend": ("VARCHAR", "cuda, rocm, xpu, mps, other, cpu or unknown"),
    "accelerator": ("VARCHAR", "With the backend other, which one it is: tpu, ascend, gaudi, neuron, ..."),
    "backend_is_weak": ("BOOLEAN", "True where only wording such as 'CUDA error' speaks for the backend"),
    "os": ("VARCHAR", "linux, windows, macos or unknown"),
    "gpu_model": ("VARCHAR", "GPU product, such as A100 or MI300X"),
    "gpu_arch": ("VARCHAR", "GPU architecture, such as sm_86 or gfx90a"),
    "driver_version": ("VARCHAR", "Version of the GPU driver"),
    "toolkit_version": ("VARCHAR", "Version of CUDA, ROCm or oneAPI"),
    "framework_version": ("VARCHAR", "Framework and its version, such as torch 2.5.1"),
    "platform_evidence": ("VARCHAR[]", "What the platform was read from"),
}

_PLATFORM = """backend backend_is_weak os gpu_model gpu_arch driver_version toolkit_version framework_version
    accelerator"""

DIAGNOSES = table(
    "diagnoses",
    "A mined document: one with text, or a failed job",
    key="document_id",
    columns=f"""content_hash text_id rules_hash job_key conclusion failure_count failures_left_out {_PLATFORM}
        stage_reached tests_finished suites_ran image packages document_at is_accounted_for unaccounted log_runner
        lessons ending ending_id ending_line""",
)
JOB_LABELS = table(
    "job_labels",
    "The platform that a job's name and runner labels show",
    key="job_key",
    columns=f"rules_hash {_PLATFORM}",
)
FAILURES = table(
    "failures",
    "A distinct failure in a document, with the document's fields that rankings need",
    key="failure_id",
    columns=f"""document_id content_hash rules_hash kind external_id thread_id project created_at job_key job_name
        event run_id conclusion commit branch runner duration_s format
        line_start line_end error_line repeats role role_reason cause_failure_id is_primary error_type message frames
        test_id error_code is_gpu category signature_id excerpt repro_command seed {_PLATFORM} platform_evidence
        workflow attempt shard pull_request base_commit author
        title detail confidence runner_up_ids stage suite step process signed_from may_have_failed""",
)

TABLES = (FAILURES, DIAGNOSES, JOB_LABELS)
