"""From a report to the jobs that it links."""

import json
from dataclasses import replace

import pytest

from mining.pipeline.pull.sources import pull
from mining.sources.base import Context
from mining.sources.links import addresses_of
from mining.sources.registry import connector_for
from mining.sources.settings import SourceSettings
from tests.sources.fake_jenkins import MULTIBRANCH, PIPELINE, FakeJenkins
from tests.sources.loopback import FakeService
from tests.sources.pulling import NOW, TOKEN, Puller, ago

UUID = "0190a1b2-0000-4000-8000-00000000abcd"
JOINED = "select report_title, job_name from internal.report_jobs order by all"


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://github.com/Acme/K/actions/runs/5/job/9?pr=1#step:3:7", "github.com/acme/k/runs/9"),
        ("https://github.com/acme/k/runs/9?check_suite_focus=true", "github.com/acme/k/runs/9"),
        ("https://github.com/acme/k/pull/3/checks?check_run_id=9", "github.com/acme/k/runs/9"),
        ("https://github.com/acme/k/actions/runs/5/jobs/77", "github.com/acme/k/actions/runs/5"),
        ("https://github.com/acme/k/actions/runs/5/attempts/2", "github.com/acme/k/actions/runs/5"),
        ("https://git.example.org/a/b/c/-/jobs/4/raw", "git.example.org/a/b/c/-/jobs/4"),
        (f"https://buildkite.com/a/p/builds/8/steps/canvas?jid={UUID}", f"buildkite.com/a/p/builds/8#{UUID}"),
        (
            "http://ci:80/blue/organizations/jenkins/gpu%2Fcore/detail/main/6/pipeline/",
            "ci/job/gpu/job/core/job/main/6",
        ),
        ("http://ci/blue/organizations/jenkins/core/detail/core/6/pipeline/31", "ci/job/core/6#31"),
        ("http://ci/blue/organizations/jenkins/core/detail/rel%2F2/6", "ci/job/core/job/rel%2F2/6"),
        ("https://ci/j/view/all/job/core/job/rel%252F2/6/display/redirect", "ci/j/job/core/job/rel%2F2/6"),
        ("https://ci/job/matrix/./arch=sm_90,os=linux/6/console", "ci/job/matrix/arch=sm_90,os=linux/6"),
        ("https://ci/job/core/ws/12/file.py", None),
        ("https://github.com/acme/k/issues/5", None),
    ],
)
def test_addresses(url, address):
    assert next(iter(addresses_of(url)), None) == address


@pytest.mark.parametrize(
    ("kind", "project", "address", "key"),
    [
        ("jenkins", "gpu", "ci.example.org/job/gpu/job/rel%2F2/6#3", "/job/gpu/job/rel%252F2/6"),
        ("jenkins", "gpu", "ci.example.org/job/gpu2/6", None),
        ("jenkins", "gpu", "ci.example.org/job/gpu/job/../job/other/6", None),
        ("gitlab_ci", "acme", "ci.example.org/acme/kernels/-/pipelines/6", "acme/kernels/6"),
        ("gitlab_ci", "acme", "ci.example.org/acmeish/kernels/-/jobs/6", None),
        ("buildkite", "acme/kernels", f"buildkite.com/acme/kernels/builds/6#{UUID}", "6"),
        ("github_actions", "acme/kernels", "github.com/acme/other/actions/runs/6", None),
    ],
)
def test_a_source_takes_only_links_into_its_own_project(kind, project, address, key):
    settings = SourceSettings(name="ci", type=kind, project=project, url="https://ci.example.org")
    build = connector_for(settings, Context()).linked(address)
    assert (build and build.key) == key


def pull_reports(puller, folder, **bodies):
    rows = (json.dumps({"id": title, "title": title, "body": body}) for title, body in bodies.items())
    (folder / "reports.jsonl").write_text("\n".join(rows))
    summary = pull(puller.config, [str(folder / "reports.jsonl")], progress=puller.notices)
    assert summary.ok
    return summary


def test_an_issue_brings_in_the_runs_that_it_links_once(github, actions):
    failed, flaky = (github.add_run(at=ago(days=40)) for _ in range(2))
    github.add_job(failed, "build")
    github.add_job(failed, "gpu", "failure")
    retried = github.add_job(flaky, "green", log="passed on its second try\n")
    github.add_issue("By run", f"See {failed['html_url']}.")
    github.add_issue("By job", f"[log]({github.site}/runs/{retried['id']}) and {github.site}/actions/runs/404")
    actions.settings["passing_logs"] = 0
    (ci,) = actions.config.sources
    config = replace(actions.config, sources=(ci, replace(ci, name="issues", type="github_issues", passing_logs=None)))
    assert pull(config).ok
    assert actions.sql(JOINED) == [("By job", "green"), ("By run", "gpu")]
    assert actions.documents()[str(retried["id"])]["text"] == "passed on its second try\n"
    pull(config)
    assert len(github.asked("/runs/404")) == 1


def test_a_blue_ocean_link_is_asked_only_of_the_configured_server(tmp_path, monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with FakeJenkins() as jenkins, FakeService() as other:
        jenkins.clock, jenkins.stage_api = NOW, "stages"
        jenkins.add_item("gpu", "core", _class=MULTIBRANCH, jobs=[])
        job = jenkins.add_item("gpu", "core", "main", property=[{"_class": "BranchJobProperty"}])
        build = jenkins.add_build(job, "FAILURE", _class=PIPELINE)
        rocm = [jenkins.add_stage(job, build, name, "FAILURE", "boom") for name in ("CUDA", "ROCm")][1]
        page = "/ci/blue/organizations/jenkins/gpu%2Fcore/detail/main/1/pipeline"
        puller = Puller(
            tmp_path, type="jenkins", url=f"{jenkins.url}/ci", project="gpu", user="reader", token_env="THE_TOKEN"
        )
        mail = f"See <{jenkins.url}/ci/job/gpu/job/core/job/main/1/display/redirect>"
        pull_reports(puller, tmp_path, stage=f"{jenkins.url}{page}/{rocm['id']}", mail=mail, elsewhere=other.url + page)
    assert puller.sql(JOINED) == [
        ("mail", "gpu/core / CUDA"),
        ("mail", "gpu/core / ROCm"),
        ("stage", "gpu/core / ROCm"),
    ]
    assert other.requests == []


def test_a_link_that_cannot_be_fetched_fails_nothing_and_is_tried_again(github, actions, tmp_path):
    job = github.add_job(github.add_run(), "gpu", "failure")
    github.quota = 0
    pull_reports(actions, tmp_path, report=job["html_url"])
    assert "cannot fetch the jobs that reports link" in actions.notices.said[-1]
    github.quota = None
    pull_reports(actions, tmp_path, report=job["html_url"])
    assert actions.sql(JOINED) == [("report", "gpu")]
