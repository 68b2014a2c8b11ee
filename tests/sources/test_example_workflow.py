"""The example workflow's scripts, with a `gh` that only notes what it is asked."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

WORKFLOW = yaml.safe_load((Path(__file__).parents[2] / "examples" / "pull-request-verdict.yml").read_text())
FIND, _, _, JUDGE, COMMENT = WORKFLOW["jobs"]["comment"]["steps"]


def requests_of(step, folder, **variables):
    script = f'gh() {{ echo "$*" >> asked; }}\n{step["run"]}'
    variables |= {"PATH": os.environ["PATH"], "GITHUB_REPOSITORY": "acme/kernels", "GITHUB_OUTPUT": "output"}
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=variables, check=True)
    return (folder / "asked").read_text()


@pytest.mark.parametrize(
    ("event", "branch", "request_part"),
    [
        ("push", "ciflow/trunk/12", "pulls/12 "),
        ("push", "pull-request/12", "pulls/12 "),
        ("push", "topic", "head=someone:topic "),
        ("pull_request", "pull-request/12", "head=someone:pull-request/12 "),
    ],
)
def test_a_push_finds_its_pull_request_and_a_fork_cannot_name_another(tmp_path, event, branch, request_part):
    assert request_part in requests_of(FIND, tmp_path, EVENT=event, BRANCH=branch, OWNER="someone")


@pytest.mark.parametrize(("conclusion", "is_posted"), [("failure", True), ("cancelled", True), ("success", False)])
def test_a_run_that_hung_gets_a_comment(tmp_path, conclusion, is_posted):
    assert ("body=@comment.md" in requests_of(COMMENT, tmp_path, NUMBER="12", CONCLUSION=conclusion)) == is_posted


def test_the_lakes_region_is_passed_on():
    assert "AWS_REGION" in JUDGE["env"]
