"""What `failmine verdict` prints."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import mining
from mining.verdicts.formats import COMMENT_CHARS, COMMENT_MARKER, as_annotations, as_markdown, as_record
from mining.verdicts.history import unsharded
from tests.verdicts.history import hour, mined, proposed, trunk
from tests.verdicts.logs import pytest_log

WORKFLOW = Path(__file__).parents[2] / "examples" / "pull-request-verdict.yml"
MARKUP = "ValueError: `x` @everyone #12 <img src=x> [a](b) ##[stop-commands]z %0A::add-mask::y </details>"


def spelled(number):
    return "".join("bcdfghjklm"[int(digit)] for digit in f"{number:03}")


def many(kind, count, tail=""):
    return {f"test_{kind}_{spelled(n)}{tail}": f"{kind.title()}{spelled(n)}Error: it broke{tail}" for n in range(count)}


KNOWN = many("old", 200)
FEW = many("old", 3)
LONG_NAMES = [f"{'long ' * 60}{spelled(n)}" for n in range(3)]
LONG_URL = "https://ci.example/" + "u" * 270
MARKED_NAME = "unit `a`\n::warning::b"
PROJECTS = {
    "many": [*trunk("unit", [1, 2, 3], [2, 3], KNOWN), proposed("unit", 7, 4, KNOWN | many("fresh", 1), 3)],
    "wide": [
        *(row for name in LONG_NAMES for row in trunk(name, [1], url=LONG_URL)),
        *(proposed(name, 8, 2, many("wide", 60, "_w" * 150), 1, url=LONG_URL) for name in LONG_NAMES),
    ],
    "markup": [
        *trunk(MARKED_NAME, [1], url="https://ci.example/a) @everyone"),
        proposed(MARKED_NAME, 9, 2, {"test_markup": MARKUP}, 1, url="javascript:alert(1)"),
    ],
    "few": [*trunk("unit", [1, 2], [1, 2], FEW), proposed("unit", 10, 4, FEW, 2, log_status="cut")],
    "flaky": [*trunk("unit", range(1, 9), [2, 4, 6], FEW), proposed("unit", 12, 9, FEW, 8)],
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with mined(tmp_path_factory.mktemp("formats"), PROJECTS) as lake:
        yield lake


@pytest.fixture
def failmine(failmine, lake):
    """In a folder with a copy of the lake."""
    shutil.copytree(lake.path, "lake")
    return failmine


def test_new_comes_first_and_hundreds_of_known_failures_fold(failmine, lake):
    family = lake.judge(pull_request=7).findings[1].family_id
    failmine("family", "link", family, "https://issues.example/31")
    lines = failmine("verdict", "--pr", 7, code=3).out.splitlines()
    assert lines[0] == "Probably this change: of 201 failures, 1 new, 200 broken on trunk."
    assert lines[2] == "New: 1 cause"
    assert len(lines) < 35
    assert "  and 197 more causes; --all lists them" in lines
    assert any(line.startswith("      Witness: the trunk") and "https://ci.example/c0003c/1" in line for line in lines)
    assert "      Ticket: https://issues.example/31" in lines
    assert failmine("verdict", "--pr", 7, "--all", code=3).out.count("Witness:") == 200
    assert len(failmine("verdict", "--pr", 7, "--format", "jsonl", code=3).rows) == 201

    Path("job.log").write_text(pytest_log(KNOWN))
    printed = failmine("verdict", "job.log", "--project", "many", "--at", hour(5), "--format", "json").out
    assert json.loads(printed) == mining.verdict(Path("job.log"), project="many", at=hour(5))
    assert json.loads(printed)["findings_left_out"] == 197


def test_every_format_is_bounded(lake):
    verdict = lake.judge(pull_request=8)
    comment = as_markdown(verdict)
    assert comment.startswith(COMMENT_MARKER)
    assert COMMENT_CHARS / 2 < len(comment) <= COMMENT_CHARS
    assert len(json.dumps(as_record(verdict), indent=2)) < 60_000
    assert as_annotations(verdict).count("::error ") == 10


@pytest.mark.parametrize(
    ("ticket", "written"),
    [
        ("https://github.com/acme/kiln/issues/31", "https://redirect.github.com/acme/kiln/issues/31"),
        ("https://acme.ghe.com/acme/kiln/issues/31", "`https://acme.ghe.com/acme/kiln/issues/31`"),
        (
            "https://gitlab.example/acme/kiln/-/merge_requests/31",
            "`https://gitlab.example/acme/kiln/-/merge_requests/31`",
        ),
        ("acme/kiln#31", "`acme/kiln#31`"),
        ("https://jira.example/browse/KILN-31", "https://jira.example/browse/KILN-31"),
    ],
)
def test_a_comment_leaves_no_backlink_on_a_ticket(lake, ticket, written):
    verdict = lake.judge(pull_request=12)
    comment = as_markdown(replace(verdict, findings=[replace(verdict.findings[0], tickets=[ticket])]))
    assert f"Ticket: {written}\n" in comment


def test_a_flake_is_excused_until_the_change_is_known_to_touch_it(failmine):
    assert "A retry that passes would confirm it." in failmine("verdict", "--pr", 12).out
    Path("changed.txt").write_text("README.md\ntests/test_ops.py\n")
    assert "Changed file: tests/test_ops.py" in failmine("verdict", "--pr", 12, "--changed", "changed.txt", code=4).out
    assert mining.verdict(pr=12, changed=["tests/test_ops.py"])["answer"] == "unknown"
    assert "missing.txt" in failmine("verdict", "--pr", 12, "--changed", "missing.txt", code=2).err


def test_a_logs_text_stays_text(failmine, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")

    commands = failmine("verdict", "--pr", 9, "--format", "github", code=3).out.splitlines()
    assert [line.split(" ")[0] for line in commands] == ["::error", "::notice"]
    assert "%250A::add-mask" in commands[0]
    assert "##[" not in commands[0]
    assert re.fullmatch(r"::error title=[^:,]*::Line .*", commands[0])

    comment = Path("summary.md").read_text()
    assert comment == failmine("verdict", "--pr", 9, "--format", "markdown", code=3).out
    outside_code = re.sub(r"`[^`\n]*`", "", comment.removeprefix(COMMENT_MARKER))
    assert "@everyone" in comment
    assert not re.search(r"[@<`]|#\d|javascript", outside_code)

    def trusted(value):
        if isinstance(value, dict):
            return [trusted(item) for key, item in value.items() if key != "untrusted"]
        return [trusted(item) for item in value] if isinstance(value, list) else value

    record = mining.verdict(pr=9)
    assert "@everyone" in record["findings"][0]["untrusted"]["error"]
    assert not re.search("everyone|test_markup|warning", str(trusted(record)))


def test_a_job_that_is_not_mined_or_not_read_whole_is_not_excused(failmine):
    assert "its middle was not read" in failmine("verdict", "--pr", 10, code=4).out
    Path("late.jsonl").write_text(json.dumps(proposed("unit", 11, 4, FEW, 2, project="few")))
    failmine("pull", "late.jsonl")
    assert "failmine mine" in failmine("verdict", "--pr", 11, code=4).out
    Path("job.log").write_text(pytest_log(FEW))
    Path("failmine.toml").write_text("[limits]\nfailures_per_document = 2\n")
    assert "more failures than" in failmine("verdict", "job.log", "--project", "few", "--at", hour(5), code=4).out


@pytest.mark.parametrize(
    ("name", "shard", "shared"),
    [
        ("cuda12.2 / test (default, 2, 5, g5.2xlarge)", "2/5", "cuda12.2 / test (default, , g5.2xlarge)"),
        ("py3.1 unit 1/12", "1/12", "py3.1 unit "),
        ("unit (3)", "3", "unit ()"),
        ("unit 2", None, "unit 2"),
    ],
)
def test_shards_share_a_name(name, shard, shared):
    assert unsharded(name, shard) == shared


def test_the_example_workflow_looks_for_our_marker():
    assert f'startswith("{COMMENT_MARKER}")' in WORKFLOW.read_text()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on the PATH")
def test_the_example_workflow_is_valid():
    subprocess.run(["actionlint", WORKFLOW], check=True)
