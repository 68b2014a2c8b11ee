"""The alert from real pulls to a loopback webhook. What it says on each night is in test_alert_news.py."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from mining.reports import webhook
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, job, write_import
from tests.reports.conftest import run_in

START = datetime(2026, 2, 2, 10, tzinfo=UTC)
CONFIG = """
[report]
webhook_env = "HOOK"
[[sources]]
name = "ci"
type = "files"
path = "ci"
[[owners]]
owner = "kernels"
job = "access"
"""


def on(day, name, error=None, project="kiln"):
    """A trunk job of that day, which has a commit of its own."""
    when = (START + timedelta(days=day)).isoformat()
    return job(f"{day} {name}", error, job_name=name, project=project, branch="main", commit=f"c{day}", created_at=when)


def missing(day, name, **fields):
    return on(day, name, f"ModuleNotFoundError: No module named '{name}'", **fields)


@pytest.fixture(scope="module")
def pulled(tmp_path_factory, make_httpserver):
    """A folder whose lake has had each kind of pull. Only the illegal access and the module `named` are news."""
    folder = tmp_path_factory.mktemp("alert")
    (folder / "ci").mkdir()
    (folder / "failmine.toml").write_text(CONFIG)
    for name, arguments, jobs in (
        ("ci/first", [], [on(20, "unit"), on(21, "memory", OUT_OF_MEMORY)]),
        ("ci/backfill", ["--since", "2026-01-01"], [on(19, "device", NO_DEVICE)]),
        ("ci/night", [], [missing(1, "late"), on(22, "access", ILLEGAL_ACCESS), on(22, "memory", OUT_OF_MEMORY)]),
        ("export", ["export.jsonl"], [missing(21, "earlier"), missing(23, "named"), missing(23, "alien", project="b")]),
    ):
        write_import(jobs, folder / f"{name}.jsonl")
        run_in(folder, ["pull", *arguments])
        if name == "ci/first":
            # Exports count only once the alert is on. The server would refuse a post.
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("HOOK", make_httpserver.url_for("/silent"))
                run_in(folder, ["mine"], ["alert"])
    write_import([on(23, "silent") | {"conclusion": "failure"}], folder / "ci/later.jsonl")
    run_in(folder, ["pull"], ["mine"])
    return folder


@pytest.fixture
def posted_by(pulled, failmine, httpserver, monkeypatch):
    """Runs a command on a copy of that folder, and gives the messages that arrived and the command's outcome."""
    shutil.copytree(pulled, ".", dirs_exist_ok=True)
    monkeypatch.setenv("HOOK", httpserver.url_for("/hush"))
    monkeypatch.setattr(webhook, "_PAUSES_S", (0, 0))
    httpserver.expect_request("/hush", method="POST").respond_with_data("ok")

    def run(*command, code=0):
        httpserver.clear_log()
        outcome = failmine(*command, code=code)
        return [request.json["text"] for request, reply in httpserver.log if reply.status_code == 200], outcome

    return run


def configure(text):
    Path("failmine.toml").write_text(CONFIG + text)


def test_only_a_night_and_an_export_that_continues_its_project_are_news_and_only_once(posted_by):
    configure('[serve]\nurl = "https://failmine.example.com/"')
    (message,), _ = posted_by("alert")
    assert message.startswith("failmine: 1 new job failed, 2 new families\n")
    assert "Illegal memory access" in message
    assert "No module named named" in message
    assert "Owner: kernels. https://failmine.example.com/families/" in message
    messages, outcome = posted_by("alert")
    assert messages == []
    assert outcome.err.startswith("No news was found. The latest day left 3 trunk jobs red. No cause was found for 1,")


def test_a_failed_post_is_tried_again_at_once_and_then_by_the_next_run(posted_by, httpserver):
    for _ in range(3):
        httpserver.expect_oneshot_request("/hush").respond_with_data("", status=503)
    messages, outcome = posted_by("run", code=1)
    assert (messages, len(httpserver.log)) == ([], 3)
    assert "Report: " in outcome.out
    assert "HOOK answered 503" in outcome.err
    assert "hush" not in outcome.err
    assert "Illegal memory access" in posted_by("alert", "--dry-run")[1].out
    httpserver.expect_oneshot_request("/hush").respond_with_data("", status=503)
    (message,), _ = posted_by("run")
    assert message.startswith("failmine: 1 new job failed, 2 new families\n")


def test_alerts_can_be_turned_off_or_given_their_own_webhook_and_form(posted_by, failmine, httpserver, monkeypatch):
    configure('[alert]\nwebhook_type = "discord"')
    failmine("alert")
    assert httpserver.log[0][0].json["content"].startswith("failmine: 1 new job failed, 2 new")
    configure("")
    monkeypatch.delenv("HOOK")
    assert "No alert was sent: HOOK is not set." in failmine("run").err
    configure("[alert]\nenabled = false")
    assert "alerts are off" in failmine("alert", code=2).err
    configure('[alert]\nwebhook_env = "OTHER"')
    assert "set OTHER" in failmine("alert", code=2).err


def test_an_alert_whose_two_replies_were_lost_is_kept_and_the_next_one_says_so(posted_by, failmine, httpserver):
    for _ in range(2):
        httpserver.expect_oneshot_request("/hush").respond_with_data("", status=504)
        assert "may or may not have arrived" in posted_by("alert", code=1)[1].err
    assert posted_by("alert")[0] == []
    write_import([missing(24, "later")], Path("ci/next.jsonl"))
    failmine("pull")
    failmine("mine")
    (message,), _ = posted_by("alert")
    assert "An earlier alert may not have arrived" in message
    assert "Illegal memory access" not in message
    kept = failmine("alert", "--sent").out
    assert [kept.count(text) for text in ("with no reply", "Illegal memory access", "named later")] == [2, 2, 1]
