"""Logs of a project whose tool gives its reason in words that no rule knows."""

from tests.made_up import write_import

DRIFT = "tile atlas assets/maps/north_3.bin drifts 12 texels from its manifest"
OTHER_DRIFT = "tile atlas /srv/ci/maps/coast.bin drifts 407 texels from its manifest"
UPLOAD = "ERROR: telemetry upload to collector-7 was refused by the proxy"
TRACEBACK = """Traceback (most recent call last):
  File "/src/bake/run.py", line 9, in main
    bake(scene)
  File "/src/bake/light.py", line 31, in bake
    return table[name]
KeyError: 'sun'
"""
# The line of `log` on which what it is given begins.
FIRST = 7


def log(*said, before="all set"):
    """Two steps, of which the second fails. It is too long for its last words to be taken for the reason."""
    steps = [
        *("##[group]Run ./prepare.sh", "##[endgroup]", before),
        *("##[group]Run ./bake.sh", "##[endgroup]", "baking 3 scenes"),
        *said,
        *(f"    packing sheet {number}" for number in range(25)),
        "##[error]Process completed with exit code 1.",
    ]
    return "\n".join(steps) + "\n"


def job(name, body, day=1, **fields):
    known = {"project": "atlas", "job_name": "bake", "branch": "main", "event": "push", "conclusion": "failure"}
    when = {"created_at": f"2026-03-{day:02}T10:00:00Z", "commit": f"{day:02}" * 20, "run_id": name}
    return {"id": name, "kind": "ci_job", "body": body, **known, **when, **fields}


def stored(failmine, folder, *jobs):
    failmine("pull", write_import(list(jobs), folder / f"{jobs[0]['id']}.jsonl"))
    return failmine("mine")
