"""`failmine verdict --pull`, against a GitHub on loopback."""

from datetime import timedelta
from pathlib import Path

from mining import dates
from tests.sources.fake_github import FakeGitHub
from tests.sources.loopback import Response
from tests.verdicts.logs import pytest_log

KNOWN = pytest_log({"test_sum": "AssertionError: sums differ"})


def test_one_run_is_pulled_and_judged_without_waiting_for_the_night(failmine):
    assert "[[sources]]" in failmine("verdict", "--run", 1, "--pull", code=2).err
    with FakeGitHub() as github:
        github.clock = dates.now().replace(microsecond=0)
        source = f'name = "ci"\ntype = "github_actions"\nproject = "acme/kernels"\nurl = "{github.url}"'
        Path("failmine.toml").write_text(f'[[sources]]\n{source}\nsince = "{github.clock - timedelta(days=1)}"\n')
        github.add_job(github.add_run(at=github.clock - timedelta(hours=5)), "unit", "failure", log=KNOWN)
        failmine("pull")
        asked, other = github.add_run(conclusion="failure"), github.add_run(conclusion="failure")
        number = github.add_pull(asked)["number"]
        for run in (asked, other):
            github.add_job(run, "unit", "failure", log=KNOWN)

        assert "the lake has no job" in failmine("verdict", "--pr", number, code=4).out
        assert failmine("verdict", "--pr", number, "--pull").out.startswith("Not this change")
        assert str(other["id"]) not in {row["run_id"] for row in failmine.sql("select run_id from jobs")}

        github.fail("/jobs", Response(401), times=100)
        assert failmine("verdict", "--run", other["id"], "--pull", code=1).out == ""
