"""`search` and `logs`."""

import pytest

from tests.families.stored import families
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, job, mine, traceback
from tests.verdicts.logs import pytest_log


@pytest.fixture
def ids(lake_from):
    return lake_from(five_families)


def five_families(failmine):
    stamped = "".join(
        f"2026-03-03T10:00:0{second}.0000000Z {line}\n"
        for second, line in enumerate(["\x1b[32mwarming\x1b[0m up", *traceback(ILLEGAL_ACCESS, "scan").splitlines()])
    )
    mine(
        failmine,
        job("memory", OUT_OF_MEMORY),
        job("memory-old", OUT_OF_MEMORY, created_at="2026-01-01T00:00:00Z", job_name="nightly"),
        job("access", "", conclusion="failure", body=stamped, url="https://ci.example/7"),
        job("device", NO_DEVICE, "start_loom", project="other"),
        job("short", "", conclusion="failure", body=pytest_log({"test_fold": "AssertionError: assert 1 == 2"})),
        *(
            job(f"long-{n}", "", conclusion="failure", body=pytest_log({"test_fold_twice": "KeyError: '100%_done'"}))
            for n in range(3)
        ),
    )
    return families()


def test_a_family_is_found_by_whatever_is_remembered_of_it(failmine, ids):
    def found(*words):
        return [(row["family_id"], row["matched"]) for row in failmine("search", *words, "--format", "jsonl").rows]

    assert found(ids["access"][:6].upper()) == [(ids["access"], "id")]
    assert found("test_fold")[:2] == [(ids["short"], "test"), (ids["long-0"], "words")]
    assert found("ILLEGAL memory access") == [(ids["access"], "error")]
    assert found("scan", "illegal") == [(ids["access"], "words")]
    assert found("runtime:700") == found("hipErrorIllegalAddress") == [(ids["access"], "code")]
    other_size = "2026-03-03T10:00:01.0000000Z " + OUT_OF_MEMORY.replace("20.00 MiB", "7.50 GiB")
    assert found(other_size)[0][0] == ids["memory"]
    assert found("oom") == [(ids["memory"], "words")]
    assert found("100%_done") == [(ids["long-0"], "error")]
    assert found("detected", "capable", "--project", "other") == [(ids["device"], "words")]
    for nothing in (["scan", "kettle"], ["(.*"], ["%"], ["'; select 1 --"], ["illegal", "--project", "other"]):
        assert found(*nothing) == []
    assert ids["access"] in failmine("search", "illegal").out
    assert "one line" in failmine("search", "a\nb", code=2).err


def test_the_text_is_searched_in_a_window(failmine, ids):
    recent = failmine("search", "--logs", "tried TO allocate", "--format", "jsonl")
    assert [(row["external_id"], row["line"], row["text"], row["family_id"]) for row in recent.rows] == [
        ("memory", 4, OUT_OF_MEMORY, ids["memory"])
    ]
    assert "since 2026-02-24" in recent.err
    assert [row["line"] for row in failmine("search", "--logs", "warming up", "--format", "jsonl").rows] == [1]
    everything = ("search", "--logs", "tried to allocate", "--since", "2025-12-01")
    assert [row["external_id"] for row in failmine(*everything, "--format", "jsonl").rows] == ["memory", "memory-old"]
    assert "older ones were not searched" in failmine(*everything, "--limit", 1).err


def test_logs_lists_each_occurrence_with_clean_context(failmine, ids):
    printed = failmine("logs", ids["access"], "--context", 9).out
    assert "https://ci.example/7" in printed
    assert "       1 | warming up\n" in printed
    assert printed.rstrip().endswith(f">      5 | {ILLEGAL_ACCESS}")

    def listed(*flags):
        rows = failmine("logs", ids["memory"], "--context", 0, *flags, "--format", "jsonl").rows
        return [(row["external_id"], row["context"]) for row in rows]

    assert listed() == [("memory", OUT_OF_MEMORY), ("memory-old", OUT_OF_MEMORY)]
    assert listed("--job", "NIGHT") == listed("--until", "2026-02-01") == [("memory-old", OUT_OF_MEMORY)]
    assert "newest 1 of 2" in failmine("logs", ids["memory"], "--limit", 1).err


def test_logs_falls_back_on_the_excerpt_where_retention_dropped_the_text(failmine, ids, tmp_path):
    (tmp_path / "failmine.toml").write_text("[retention]\nlog_days = 1\n")
    mine(failmine, job("ancient", NO_DEVICE, "start_loom", created_at="2020-01-01T00:00:00Z"))
    failmine("compact")
    printed = failmine("logs", ids["device"], "--until", "2021-01-01").out
    assert "no longer kept" in printed
    assert NO_DEVICE in printed
