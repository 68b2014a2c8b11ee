import gzip
import io
import sys

from tests.extraction.reading import fixture, traceback


def test_explain_reads_a_compressed_file_and_needs_no_lake(failmine, tmp_path):
    (tmp_path / "job.gz").write_bytes(gzip.compress(fixture("pytest_sticky_error").encode()))
    rows = failmine("explain", "job.gz", "--format", "jsonl").rows
    assert [(row["role"], row["cause_line"]) for row in rows[:3]] == [("cause", None), ("victim", 12), ("cause", None)]
    assert rows[0]["repro_command"] == "python tests/test_index.py TestGather.test_negative"
    assert [path.name for path in tmp_path.iterdir()] == ["job.gz"]


def test_explain_reads_standard_input_and_hides_secrets(failmine, monkeypatch):
    token = "ghp_" + "a1B2" * 9
    data = traceback(f"PermissionError: {token} was refused").encode("utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    said = failmine("explain", "-").out
    assert "was refused" in said
    assert token not in said


def test_explain_uses_the_configured_rules(failmine, tmp_path):
    (tmp_path / "job.log").write_text("fan 3 stalled\n")
    (tmp_path / "my.toml").write_text(
        '[[rules.errors]]\nname = "fan"\npattern = "fan . stalled"\ncategory = "hardware"'
    )
    assert failmine("explain", "job.log", "--format", "jsonl").rows == []
    assert [
        row["category"] for row in failmine("explain", "job.log", "--config", "my.toml", "--format", "jsonl").rows
    ] == ["hardware"]


def test_explain_shows_ten_failures_unless_asked_for_all(failmine, tmp_path):
    (tmp_path / "job.log").write_text("".join(traceback(f"{letter}Error: bad") for letter in "ABCDEFGHIJKL"))
    assert "2 more failures: --all shows them" in failmine("explain", "job.log").out
    assert failmine("explain", "job.log", "--all").out.count("  Signature") == 12


def test_explain_names_a_missing_file(failmine):
    assert "nowhere.log" in failmine("explain", "nowhere.log", code=2).err
