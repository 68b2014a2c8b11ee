"""From each service's replies to the exit code of `failmine verdict`: no red job is missed."""

from datetime import timedelta

from mining.analytics.connection import reading_views
from mining.lake.lake import Lake
from mining.pipeline.pull.runs import pull_runs
from mining.verdicts.asking import verdict_on_jobs
from mining.verdicts.records import Question
from tests.sources.fake_jenkins import MULTIBRANCH, PIPELINE
from tests.sources.pulling import ago, configure

NEW = 'gemm.cu(12): error: identifier "tile" is undefined\n'
KNOWN = 'Traceback (most recent call last):\n  File "t.py", line 1, in test\nAssertionError: sums differ\n'


def test_a_green_lint_hides_no_other_job_on_github(failmine, github, actions, tmp_path):
    def run_beside_a_green_lint(branch, **fields):
        lint = github.add_run("Lint", at=ago(hours=2))
        github.add_job(lint, "lint")
        number = github.add_pull(lint)["number"]
        fields |= {"head_sha": lint["head_sha"], "head_branch": branch.format(number)}
        return number, github.add_run("GPU", at=ago(hours=2), **fields)

    github.is_fine_grained = True
    github.add_job(github.add_run("GPU", at=ago(hours=5)), "cuda")
    codes = {}
    for branch in ("ciflow/trunk/{}", "pull-request/{}", "topic-{}"):
        number, run = run_beside_a_green_lint(branch, conclusion="failure")
        github.add_job(run, "cuda", "failure", log=NEW.replace("tile", f"tile_{'abc'[number % 3]}"))
        codes[number] = 3
    hung, run = run_beside_a_green_lint("topic-{}", conclusion="cancelled")
    github.add_cancelled_job(run, "cuda", minutes=120, has_timed_out=True)
    running, run = run_beside_a_green_lint("topic-{}", status="in_progress", conclusion=None)
    github.add_job(run, "cuda", None)
    queued, _ = run_beside_a_green_lint("topic-{}", status="queued", conclusion=None)
    unapproved, _ = run_beside_a_green_lint("topic-{}", conclusion="action_required")
    configure(tmp_path, actions.settings)
    actions.pull()
    failmine("mine")
    for number, code in codes.items():
        assert "cuda" in failmine("verdict", "--pr", number, code=code).out
    for number in (hung, running, queued, unapproved):
        assert "no result from 1 job" in failmine("verdict", "--pr", number, code=4).out


def test_the_other_services(failmine, gitlab, pipelines, buildkite, builds, jenkins, jenkins_jobs):
    buildkite.clock = jenkins.clock = gitlab.clock = None
    earlier = gitlab.now - timedelta(hours=3)
    gitlab.add_job(gitlab.add_pipeline(at=earlier, status="success", sha="base-7"), "cuda", "success")
    gitlab.add_merge_request(7, "topic")
    gitlab.add_job(gitlab.add_pipeline(ref="topic"), "cuda", "failed", NEW)

    soft = buildkite.add_job(buildkite.add_build(commit="beef", pull_request={"id": "8"}), "failed", soft_failed=True)
    buildkite.logs[soft["id"]] = NEW

    jenkins.stage_api = "stages"
    jenkins.add_item("gpu", "core", _class=MULTIBRANCH, jobs=[])
    for branch, at, result in (("main", earlier, "SUCCESS"), ("PR-9", None, "FAILURE")):
        job = jenkins.add_item("gpu", "core", branch)
        build = jenkins.add_build(job, "FAILURE", at=at, _class=PIPELINE, actions=[{"revision": {"hash": branch}}])
        jenkins.add_stage(job, build, "ROCm", "FAILURE", KNOWN, is_parallel=True)
        cuda = jenkins.add_stage(job, build, "CUDA", result, NEW, is_parallel=True, steps=[result])
        jenkins.add_stage(job, build, "Setup", "SUCCESS", inside=cuda)

    for puller in (pipelines, builds, jenkins_jobs):
        puller.pull()
    assert pull_runs(pipelines.config, pull_request=7).ok
    failmine("mine")
    assert "cuda" in failmine("verdict", "--pr", 7, code=3).out
    assert "allowed" in failmine("verdict", "--pr", 8).out.lower()
    assert "CUDA" in failmine("verdict", "--pr", 9, code=3).out


def test_no_gitlab_pipeline_hides_anothers_red_job(failmine, gitlab, pipelines):
    def add_pipeline(minutes_ago, job, status, commit=None, **fields):
        pipeline = gitlab.add_pipeline(at=gitlab.now - timedelta(minutes=minutes_ago), status=status, **fields)
        own_error = NEW.replace("tile", f"tile_{chr(ord('a') + len(gitlab.pipelines))}")
        gitlab.add_job(pipeline, job, status, own_error, commit=commit)
        return pipeline

    def add_merged_result(number, minutes_ago, status, sha):
        merge = {"parent_ids": ["base", f"head{number}"]}
        add_pipeline(minutes_ago, "cuda", status, merge, ref=f"refs/merge-requests/{number}/merge", sha=sha)

    gitlab.clock = None
    add_pipeline(300, "cuda", "success", sha="base")
    # The children share a job's name, and the green one starts after the red one has ended.
    parent = add_pipeline(90, "lint", "success")
    child = add_pipeline(80, "plan", "success", parent=parent)
    add_pipeline(70, "cuda", "failed", parent=child)
    add_pipeline(60, "cuda", "success", parent=parent)
    for number, branch_minutes, on_branch, merged in ((7, 50, "failed", "success"), (8, 30, "success", "failed")):
        gitlab.add_merge_request(number, f"topic{number}", sha=f"head{number}")
        add_pipeline(branch_minutes, "cuda", on_branch, ref=f"topic{number}", sha=f"head{number}")
        add_merged_result(number, 40, merged, f"merge{number}")
    # An earlier push is over, and a second trial merge of one push is a retry.
    gitlab.add_merge_request(9, "topic9", sha="head9")
    add_pipeline(60, "cuda", "failed", ref="topic9", sha="earlier")
    add_merged_result(9, 40, "failed", "first")
    add_merged_result(9, 20, "success", "second")

    assert pull_runs(pipelines.config, pull_request=7).ok
    assert pipelines.column("commit", "head_commit") == [("head7", None), ("merge7", "head7")]
    merge_of_earlier_push = {"parent_ids": ["base", "earlier8"]}
    add_pipeline(200, "cuda", "failed", merge_of_earlier_push, ref="refs/merge-requests/8/merge", sha="stale")
    assert pull_runs(pipelines.config, commit="head8").ok
    assert sorted(pipelines.column("commit")) == ["head7", "head8", "merge7", "merge8"]
    pipelines.pull()
    failmine("mine")
    with reading_views(Lake.open(pipelines.config.location)) as database:
        questions = [{"run": str(parent["id"])}, {"pull_request": 7}, {"pull_request": 8}, {"commit": "merge8"}]
        for question in (*questions, {"commit": "head8"}):
            verdict = verdict_on_jobs(database, Question(**question))
            assert (verdict.exit_code, [job.name for job, _ in verdict.jobs]) == (3, ["cuda"]), question
        assert verdict_on_jobs(database, Question(pull_request=9)).answer == "passed"
