"""Small made-up logs and import files."""

import json
from pathlib import Path

OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB"
ILLEGAL_ACCESS = "RuntimeError: CUDA error: an illegal memory access was encountered"
NO_DEVICE = "RuntimeError: CUDA error: no CUDA-capable device is detected"


def traceback(error, *functions):
    frames = "".join(f'  File "/srv/kiln/ops.py", line 7, in {name}\n    step()\n' for name in functions or ["forward"])
    return f"Traceback (most recent call last):\n{frames}{error}\n"


def job(job_id, error=None, *functions, **fields):
    """A job that failed with that error, or passed."""
    outcome = {"conclusion": "failure", "body": traceback(error, *functions)} if error else {"conclusion": "success"}
    return {"id": job_id, "kind": "ci_job", "job_name": "unit", "created_at": "2026-03-03T10:00:00Z"} | outcome | fields


def report(report_id, error, *functions, **fields):
    body = "It stops at the first step:\n\n" + traceback(error, *functions)
    return {"id": report_id, "created_at": "2026-03-04T10:00:00Z", "body": body} | fields


def write_import(documents, path="documents.jsonl"):
    Path(path).write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


def mine(failmine, *documents):
    failmine("pull", write_import(documents))
    failmine("mine")


def families(failmine):
    """The family of each document's primary failure. Like any command, it upgrades an older lake."""
    rows = failmine.sql("select external_id, family_id from failures where is_primary")
    return {row["external_id"]: row["family_id"] for row in rows}
