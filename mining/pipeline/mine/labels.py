"""Reads a platform from each kind of job's name and runner labels, which is all that a passing job has."""

from mining.config import Config
from mining.lake.lake import Lake
from mining.lake.rows import platform_columns
from mining.lake.schema.failures import JOB_LABELS
from mining.pipeline.mine.pending import unlabelled_jobs
from mining.pipeline.rules import rules_hash
from mining.records import Document, Row


def label_jobs(config: Config, *, redo: bool = False) -> None:
    lake = Lake.open(config.location)
    stamp = {"rules_hash": rules_hash(config)}
    lake[JOB_LABELS].upsert([_labelled(job, config) | stamp for job in unlabelled_jobs(lake, redo=redo)])


def _labelled(job: Row, config: Config) -> Row:
    from mining.platforms.detect import PlatformReader

    document = Document(
        origin="",
        external_id="",
        kind="ci_job",
        project=job["project"],
        job_name=job["job_name"],
        workflow=job["workflow"],
        runner_labels=tuple(job["runner_labels"]),
    )
    return {"job_key": job["job_key"], **platform_columns(PlatformReader(document, config.rules).overall())}
