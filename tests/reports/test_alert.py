"""The morning alert, night by night, against a loopback webhook."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from mining import dates
from mining.config import load_config
from mining.lake.lake import Lake
from mining.lake.schema.pulls import PULLS
from mining.reports import webhook
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, families, job
from tests.reports.hostile import MARKUP

START = datetime(2026, 2, 2, 10, tzinfo=UTC)
CONFIG = """
[report]
webhook_env = "HOOK"
[[sources]]
name = "ci"
type = "files"
path = "ci"
"""


def on(day, error=None, *functions, **fields):
    """A trunk job of that day, which has a commit of its own."""
    fields = {"branch": "main", "commit": f"c{day}", "created_at": (START + timedelta(days=day)).isoformat()} | fields
    name = f"{day} {fields.get('job_name', '')} {fields['branch']}".strip()
    return job(name, error, *functions, **{"url": f"https://ci.example.com/{day}"} | fields)


class Nights:
    def __init__(self, failmine, server):
        self.failmine, self.server = failmine, server
        Path("ci").mkdir()
        Path("failmine.toml").write_text(CONFIG)

    def add(self, *jobs, folder="ci"):
        path = Path(folder, f"{len(list(Path().rglob('*.jsonl')))}.jsonl")
        path.write_text("".join(json.dumps(each) + "\n" for each in jobs))
        return path

    def posted_by(self, *command, code=0):
        self.server.clear_log()
        self.outcome = self.failmine(*command, code=code)
        return [request.json["text"] for request, reply in self.server.log if reply.status_code == 200]

    def __call__(self, *jobs, pull=(), code=0):
        """Gives the night's message, or None."""
        if jobs:
            self.add(*jobs)
        self.failmine("pull", *pull)
        self.failmine("mine")
        messages = self.posted_by("alert", code=code)
        assert len(messages) <= 1
        return next(iter(messages), None)


@pytest.fixture
def night(failmine, httpserver, monkeypatch):
    monkeypatch.setenv("HOOK", httpserver.url_for("/hush"))
    monkeypatch.setattr(webhook, "_PAUSES_S", (0, 0))
    httpserver.expect_request("/hush", method="POST").respond_with_data("ok")
    return Nights(failmine, httpserver)


def configure(text):
    Path("failmine.toml").write_text(CONFIG + text)


def test_a_first_pull_is_silent_and_a_new_family_is_sent_once_with_its_id_owner_and_link(night, failmine):
    configure('[[owners]]\nowner = "kernels"\njob = "unit"\n')
    assert night(*map(on, range(9)), on(9, OUT_OF_MEMORY)) is None
    message = night(on(10, OUT_OF_MEMORY), on(11, ILLEGAL_ACCESS), on(11, NO_DEVICE, branch="try", pull_request=7))
    assert message.startswith(f"failmine: 1 new\n\nNew on the trunk\n• {families(failmine)['11  main']} Illegal")
    assert "1 trunk job on CUDA since 2026-02-13 10:00 UTC.\n   Owner: kernels. https://ci.example.com/11" in message
    assert night(*(on(day, ILLEGAL_ACCESS) for day in (12, 13, 14))) is None

    configure('[serve]\nurl = "https://failmine.example.com/"')
    from_a_pull_request = night(on(15, NO_DEVICE))
    assert f"No owner. https://failmine.example.com/families/{families(failmine)['15  main']}" in from_a_pull_request


def test_run_sends_the_alert_and_says_when_it_cannot(night, httpserver):
    night(on(0))
    night.add(on(1, ILLEGAL_ACCESS))
    httpserver.expect_oneshot_request("/hush").respond_with_data("", status=404)
    assert night.posted_by("run", code=1) == []
    assert "Report: " in night.outcome.out
    (message,) = night.posted_by("run")
    assert message.startswith("failmine: 1 new")


def test_a_backfill_and_old_logs_that_come_late_are_no_news(night):
    night(on(20), on(21))
    assert night(on(19, OUT_OF_MEMORY), pull=("--since", "2026-01-01")) is None
    assert night(on(1, ILLEGAL_ACCESS), on(22)) is None


def test_a_pull_of_the_past_is_news_only_for_hours_that_a_night_left(night, failmine):
    night(on(0))
    night(on(5))
    night.add(on(1, OUT_OF_MEMORY), on(4, ILLEGAL_ACCESS))
    failmine("pull")
    pulls = Lake.open(load_config().location)[PULLS]
    _, update, latest = pulls.read().sort_by("started_at")["pull_id"].to_pylist()
    pulls.update("pull_id", [update], {"window_start": START + timedelta(days=3)})
    pulls.update("pull_id", [latest], {"purpose": "past"})
    message = night()
    assert message.startswith("failmine: 1 new\n")
    assert "Illegal memory access" in message


def test_an_export_under_a_new_name_is_news_where_it_continues_the_project(night):
    night(on(0, project="kiln"), on(2, project="kiln"))
    jobs = (
        on(1, NO_DEVICE, project="kiln"),
        on(3, ILLEGAL_ACCESS, project="kiln"),
        on(3, OUT_OF_MEMORY, project="other"),
    )
    message = night(pull=[night.add(*jobs, folder=".")])
    assert message.startswith("failmine: 1 new\n")
    assert "Illegal memory access" in message


def test_a_resolved_family_that_returns_is_sent_each_time_and_a_muted_one_never(night, failmine):
    night(on(0, ILLEGAL_ACCESS), on(1), on(1, OUT_OF_MEMORY, job_name="other"), on(2), on(4))
    ids = families(failmine)
    failmine("family", "mute", ids["1 other main"])
    for fix in (2, 4):
        for family_id in ids.values():
            failmine("family", "resolve", family_id, "--commit", f"abcdef{fix}")
        day = 3 * fix
        jobs = on(day, commit=f"abcdef{fix}"), on(day + 1, ILLEGAL_ACCESS), on(day + 1, OUT_OF_MEMORY, job_name="other")
        message = night(*jobs)
        assert message.startswith(f"failmine: 1 returned\n\nReturned\n• {ids['0  main']} ")
        assert "it was marked as resolved" in message
    assert night(on(14, ILLEGAL_ACCESS)) is None


def test_a_fixed_family_that_comes_back_is_sent_once(night):
    night(*(on(day / 2, ILLEGAL_ACCESS if day < 28 else None) for day in range(100)))
    assert "Returned: it had been fixed, and is back." in night(on(50, ILLEGAL_ACCESS))
    assert night(*(on(day, ILLEGAL_ACCESS) for day in range(51, 55))) is None


def test_a_rare_failure_that_now_fails_every_commit_is_broken_but_a_common_flake_is_not(night):
    def commit(day, rare, common):
        return on(day, ILLEGAL_ACCESS if rare else None), on(day, OUT_OF_MEMORY if common else None, job_name="flaky")

    night(*(each for day in range(20) for each in commit(day, day % 8 == 1, day % 2 == 0)))
    assert night(*commit(20, True, True), *commit(21, True, True)) is None
    message = night(*commit(22, True, True))
    assert message.startswith("failmine: 1 newly broken\n")
    assert "Illegal memory access" in message
    assert "It failed the last 3 commits in a row." in message
    interrupted = on(23, conclusion="failure"), *(on(day, ILLEGAL_ACCESS) for day in range(24, 30))
    assert night(*interrupted) is None


def test_a_merge_does_not_send_a_family_again(night, failmine):
    night(on(0), on(1))
    assert night(on(2, ILLEGAL_ACCESS)).startswith("failmine: 1 new")
    night.add(*(on(3, NO_DEVICE, job_name=name) for name in "ab"))
    failmine("pull")
    failmine("mine")
    ids = families(failmine)
    failmine("family", "merge", ids["3 a main"], ids["2  main"])
    assert night() is None


def test_an_outbreak_is_one_item(night):
    failed = "".join(
        f"FAILED tests/test_{name}.py::test_it - {name.title()}Error: no {name}\n" for name in ("key", "value", "type")
    )
    night(on(0), on(1))
    message = night(
        on(2, "", conclusion="failure", body=f"=== short test summary info ===\n{failed}=== 3 failed in 2.0s ===\n")
    )
    assert message.startswith("failmine: 1 new\n")
    assert "Outbreak: 3 families began together" in message


def test_a_suspect_runner_is_sent_once(night):
    def jobs(first, last, error):
        return [on(n / 10, error if n % 4 == 0 else None, runner=f"gpu-{n % 4}") for n in range(first, last)]

    night(*jobs(0, 4, NO_DEVICE))
    message = night(*jobs(4, 40, NO_DEVICE))
    assert message.startswith("failmine: 1 suspect runner\n")
    assert "Suspect runner gpu-0: 10 of its 10 attempts (100%), against 0% on its peers" in message
    assert night(*jobs(40, 48, NO_DEVICE)) is None


def test_a_stale_source_is_sent_once_each_time_that_it_falls_behind(night, httpserver, monkeypatch):
    configure(f'[[sources]]\nname = "bugs"\ntype = "bugzilla"\nproject = "kiln"\nurl = "{httpserver.url_for("/")}"\n')
    httpserver.expect_request("/rest/bug").respond_with_json({"bugs": []})
    httpserver.expect_request("/rest/product").respond_with_json({"products": [{"name": "kiln"}]})
    night.add(on(0))
    later = dates.now() + timedelta(days=3)
    for _ in range(2):
        night.failmine("pull")
        assert night.posted_by("alert") == []
        with monkeypatch.context() as patch:
            patch.setattr(dates, "now", lambda: later)
            (message,) = night.posted_by("alert")
            assert "Stale sources\n• bugs has been pulled only up to" in message
            assert night.posted_by("alert") == []


def test_a_failed_post_is_tried_again_at_once_and_then_by_the_next_run(night, httpserver):
    night(on(0))
    for _ in range(4):
        httpserver.expect_oneshot_request("/hush").respond_with_data("", status=503)
    assert night(on(1, ILLEGAL_ACCESS), code=1) is None
    assert "HOOK answered 503" in night.outcome.err
    assert "hush" not in night.outcome.err
    assert "Illegal memory access" in night.failmine("alert", "--dry-run").out
    assert night(on(2, OUT_OF_MEMORY)).startswith("failmine: 2 new\n")
    assert night() is None


def test_many_items_make_one_bounded_message_in_which_text_stays_text(night, httpserver):
    night(on(0))
    text = f"{MARKUP} https://evil.example.com/x"
    names = [f"{first}{second}zz" for first in "bcdfgh" for second in "aeiou"]
    jobs = [on(1, f"ModuleNotFoundError: No module named '{name}'", job_name=name, project=text) for name in names]
    configure('[alert]\nwebhook_type = "discord"')
    httpserver.expect_oneshot_request("/hush").respond_with_data("", status=400)
    night(on(0, project=text), *jobs, on(1, f"RuntimeError: {text}", url="https://x.example.com/<!here>"), code=1)
    assert 1500 < len(httpserver.log[0][0].json["content"]) <= 2000
    configure("")
    (message,) = night.posted_by("alert")
    assert message.startswith("failmine: 31 new\n")
    assert f"• And {31 - message.count('No owner.')} more." in message
    assert len(message) < 4000
    assert not [live for live in ("<", ">", "@here", "](", "://evil") if live in message]
    assert night() is None


def test_alerts_can_be_turned_off_or_given_their_own_webhook(night, failmine, monkeypatch):
    night(on(0))
    monkeypatch.delenv("HOOK")
    assert "No alert was sent: HOOK is not set." in failmine("run").err
    configure("[alert]\nenabled = false")
    assert "alerts are off" in failmine("alert", code=2).err
    configure('[alert]\nwebhook_env = "OTHER"')
    assert "set OTHER" in failmine("alert", code=2).err
