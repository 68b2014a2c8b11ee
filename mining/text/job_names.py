"""A job's name: the shard in it, and how every page shows it, as `internal.job_titles` does."""

import re
from collections.abc import Mapping
from typing import Any

from mining.text.figures import joined

_SHARD = re.compile(r"(?<![\w./])([1-9]\d{0,2})/([1-9]\d{0,2})(?![\w./])")


def shard_in(job_name: str) -> str | None:
    """The `2/5` of "test 2/5"."""
    return next((found[0] for found in _SHARD.finditer(job_name) if int(found[1]) <= int(found[2])), None)


def shown_name(job: Mapping[str, Any]) -> str:
    """With the workflow and shard that set it apart from others of its name."""
    shard = job["shard"] and job["shard"] not in (job["job_name"] or "") and f"shard {job['shard']}"
    return joined(joined(job["workflow"], job["job_name"], between=" / "), shard)
