"""Adds a lake of the current format to released/: `python -m tests.lake.freeze`."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from mining.lake.schema import FORMAT_VERSION
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, job, report, write_import

RELEASED = Path(__file__).resolve().parent / "released"
VIEWS = ("documents", "jobs", "failures", "families", "family_aliases", "stored.texts", "stored.corrections")
TILE = "ValueError: the tile does not fit the grid of the blocked matrix"
MI300 = {"runner_labels": ["linux", "mi300"], "runner": "rack-2", "commit": "a1b2c3d", "branch": "main"}
DOCUMENTS = [
    job("memory", OUT_OF_MEMORY, runner_labels=["linux", "h100"], duration_s=900),
    job("access", ILLEGAL_ACCESS.replace("CUDA", "HIP"), **MI300),
    job("device", NO_DEVICE),
    job("driver", "RuntimeError: Found no NVIDIA driver on your system."),
    job("tile", TILE),
    job("layout", TILE + " layout"),
    job("green", **MI300),
    job("expired", conclusion="failure"),
    report("issue", OUT_OF_MEMORY, title="Out of memory at the first step", url="https://tracker.example.com/7"),
]


def failmine(*arguments):
    return subprocess.run(
        [Path(sys.executable).with_name("failmine"), *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def rows(query):
    return [json.loads(line) for line in failmine("sql", query, "--format", "jsonl").splitlines()]


def fill_lake():
    failmine("pull", write_import(DOCUMENTS))
    failmine("mine")
    found = {row["external_id"]: row for row in rows("from failures where is_primary")}
    family = {name: row["family_id"] for name, row in found.items()}
    failmine("family", "merge", family["device"], family["driver"])
    failmine("family", "split", family["tile"], found["layout"]["signature_id"])
    failmine("family", "rename", family["access"], "Attention kernel reads past its tile")
    failmine("family", "link", family["access"], "https://tracker.example.com/BUG-17")
    failmine("family", "assign", family["memory"], "kernels-team")
    failmine("family", "mute", family["tile"])
    failmine("family", "mute", family["memory"])
    failmine("family", "undo", "7")


def main():
    archive = RELEASED / f"format-{FORMAT_VERSION}"
    if archive.with_suffix(".zip").exists():
        sys.exit(f"{archive.name}.zip is there already, and a released lake never changes")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill_lake()
        Path("views.json").write_text(json.dumps({view: rows(f"from {view}") for view in VIEWS}, indent=1))
        shutil.make_archive(str(archive), "zip", folder)


if __name__ == "__main__":
    main()
