import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from mining.pipeline.curate import correct
from mining.pipeline.pull import store
from mining.pipeline.upkeep import redact
from mining.text import lines
from tests.files.reading import jsonl, write

SECRETS = ("opensesame", "Zq" + "wxyzWXYZ" * 3, "Kp4Rv8Tz2Mq6")


def log(test):
    return f"DB_PASSWORD   = '{SECRETS[2]}'\n" + (
        f"Traceback (most recent call last):\n"
        f'  File "/src/{test}.py", line 7, in {test}\n'
        f"    run()\n"
        f"subprocess.CalledProcessError: Command '['twine', '--password', '{SECRETS[0]}']' returned non-zero exit status 1.\n"
        if test == "upload"
        else f"RuntimeError: CUDA error: cannot fetch the kernels from https://{SECRETS[1]}@git.example.com/kiln.git"
        f" with \x1b[36mAPI_KEY\x1b[0m=&quot;my.{SECRETS[2]}&quot; as {SECRETS[2]}\n"
    )


def places_with_secrets():
    """Every file of the lake, whether or not a table still names it."""
    for path in filter(Path.is_file, Path("lake").rglob("*")):
        if path.suffix == ".parquet":
            content = str(pq.read_table(path).to_pylist())
        elif path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as workbook:
                content = str([workbook.read(name) for name in workbook.namelist()])
        else:
            content = str(path.read_bytes())
        if any(secret[:10].lower() in content.lower() for secret in SECRETS):
            yield path.parts[1]


@pytest.fixture
def leaky(failmine, monkeypatch):
    """A lake with a report and corrections, as a version that knew none of these secrets left it."""
    job = {"kind": "ci_job", "job_name": "cuda", "conclusion": "failure", "created_at": "2026-03-03"}
    write(Path("rows.jsonl"), jsonl(*(job | {"id": test, "body": log(test)} for test in ("upload", "fetch"))))
    with monkeypatch.context() as unaware:
        unaware.setattr(store, "redact_utf8", bytes)
        unaware.setattr(lines, "redact_utf8", bytes)
        unaware.setattr(correct, "redact", str)
        failmine("run", "rows.jsonl")
        first, second = (row["family_id"] for row in failmine.sql("select family_id from families order by is_gpu"))
        failmine("family", "rename", first, f"upload with TOKEN={SECRETS[0]}")
        failmine("family", "assign", second, "ana")
    return failmine


def families(failmine):
    return failmine.sql(
        "select family_id, incidents, owner, title like 'upload with %' as renamed from families order by 1"
    )


def killed(table, grace):
    if table.spec.name == "failures":
        raise KeyboardInterrupt
    return 0


def test_no_file_keeps_a_secret_and_ids_and_corrections_stay_though_a_first_run_is_killed(leaky, monkeypatch):
    assert {"texts", "failures", "signatures", "corrections", "reports"} <= set(places_with_secrets())
    before = families(leaky)
    with monkeypatch.context() as patched:
        patched.setattr(redact, "vacuum", killed)
        leaky("redact", code=130)
    assert "2 texts" in leaky("redact").out
    assert list(places_with_secrets()) == []
    assert families(leaky) == before
    assert Path("lake/reports/2026-W10/report.html").exists()
    leaky("verify")
    assert leaky("redact").out.startswith("0 texts and 0 other rows redacted, 0 old files")
    leaky("mine", "--all")
    assert families(leaky) == before
