"""The tables of what was pulled."""

from mining.lake.schema.spec import Columns, table

COLUMNS: Columns = {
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
    "document_at": ("TIMESTAMPTZ", "The document's created_at"),
    "labels": ("VARCHAR[]", "The tracker's labels"),
    "state": ("VARCHAR", "The tracker's state, such as open or closed; running for a job that has not ended"),
    "resolution": ("VARCHAR", "How the report was resolved"),
    "duplicate_of": ("VARCHAR", "The report that the tracker marks this one a duplicate of"),
    "fixed_by": ("VARCHAR", "Address of the pull request or commit that closed the issue"),
    "links": ("VARCHAR[]", "A report: the jobs and runs that it links. A job: its own address, then its run's"),
    "content_hash": ("VARCHAR", "Digest of the document's fields and text; it changes when they do"),
    "text_id": ("VARCHAR", "Digest of the document's id and text; null where it has no text"),
    "text_bytes": ("BIGINT", "Size of the text as UTF-8"),
    "text_dropped": ("BOOLEAN", "Whether retention has removed the text"),
    "text": ("VARCHAR", "The text as it arrived, with secrets redacted"),
    "stored_at": ("TIMESTAMPTZ", "When the row was written (UTC)"),
    "file_stamp": ("VARCHAR", "How the files source knows the file again without reading it"),
    # Jobs
    "job_name": ("VARCHAR", "Name of the CI job"),
    "job_key": ("VARCHAR", "Digest of project, workflow, job name, shard and runner labels; null for a nameless job"),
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
    "shard": ("VARCHAR", "Which part of a split job this is, such as 2/5"),
    "pull_request": ("BIGINT", "Number of the pull request that the job tested"),
    "base_commit": ("VARCHAR", "The trunk's commit that the pull request was tested against"),
    "author": ("VARCHAR", "Who wrote the change that the job tested"),
    "image": ("VARCHAR", "Container image that the job ran in"),
    "steps": ("VARCHAR[]", "The job's steps as its service states them, each as JSON: name, conclusion, start"),
    "target_branch": ("VARCHAR", "The branch that the pull request is to be merged into"),
    "changed_paths": ("VARCHAR[]", "The files that the pull request changes, where the service or import gave them"),
    "head_commit": ("VARCHAR", "The pull request's own commit, where `commit` is a trial merge of it"),
    "is_whole_run": ("BOOLEAN", "True for a row that stands for what a run did outside the jobs that it lists"),
    "child_runs": ("VARCHAR[]", "On the row that stands for a whole run: the ids of the runs that it started"),
    "is_allowed_to_fail": ("BOOLEAN", "True where the pipeline passes even if this job fails"),
    "in_complete_set": ("BOOLEAN", "True where the source declares that it holds every job, passing ones too"),
    "log_status": ("VARCHAR", "stored, cut, undecoded, expired, missing or not_wanted"),
}

DOCUMENTS = table(
    "documents",
    "A report or job attempt, without its text",
    key="document_id",
    columns="""source origin kind external_id thread_id project url title created_at labels state resolution
        duplicate_of job_name job_key workflow event run_id attempt conclusion commit branch runner runner_labels
        duration_s shard pull_request base_commit author image in_complete_set
        log_status content_hash text_id text_bytes text_dropped stored_at file_stamp fixed_by links
        steps target_branch changed_paths is_allowed_to_fail head_commit child_runs is_whole_run""",
)
TEXTS = table("texts", "One version of a document's text", key="text_id", columns="document_id stored_at text")

TABLES = (TEXTS, DOCUMENTS)
