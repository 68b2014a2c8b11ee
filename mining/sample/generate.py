"""Writes the demo's sample: ten made-up weeks of a made-up GPU library. Every run gives the same bytes."""

import json
from pathlib import Path

from mining.sample.ci import job_rows
from mining.sample.story import load_story
from mining.sample.threads import THREAD_URLS, report_rows


def write_sample(folder: Path) -> list[tuple[str, Path]]:
    """Each source's name, and its file in the import format."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = {"sample-ci": job_rows(load_story())} | {source: report_rows(source) for source in THREAD_URLS}
    written = []
    for source, rows in sources.items():
        path = folder / f"{source}.jsonl"
        path.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())
        written.append((source, path))
    return written
