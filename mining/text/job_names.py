"""A job's name as every page shows it. `internal.job_titles` puts it together in the same way."""

from collections.abc import Mapping
from typing import Any

from mining.text.figures import joined


def shown_name(job: Mapping[str, Any]) -> str:
    """With the workflow and shard that set it apart from others of its name."""
    shard = job["shard"] and job["shard"] not in (job["job_name"] or "") and f"shard {job['shard']}"
    return joined(joined(job["workflow"], job["job_name"], between=" / "), shard)
