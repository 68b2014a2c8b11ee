from datetime import timedelta

import pytest

from mining.sources.mail import archive
from tests.sources.loopback import Response
from tests.trackers.fakes import START, FakePonyMail
from tests.trackers.mails import mail, mbox


def test_late_mail_in_the_month_before_is_found_and_a_quiet_month_is_not_fetched(start):
    service, puller = start(FakePonyMail, 2)
    service.clock += timedelta(days=30)
    service.open()
    puller.pull()
    service.comment(1, "late", date=START + timedelta(days=1))
    service.requests.clear()
    assert puller.pull().stored == 1
    assert [request.query["d"] for request in service.asked("mbox")] == [f"{START:%Y-%m}"]


def test_a_short_mbox_is_asked_for_again_until_it_is_whole(start):
    service, puller = start(FakePonyMail, 3)
    short = Response(200, mbox(service.months("dev")[f"{START:%Y-%m}"][0]))
    service.clock += timedelta(days=100)
    service.fail("mbox", short, times=4)
    result = puller.pull("failed")
    assert (result.stored, "1 of 3 mails" in result.error) == (1, True)
    assert puller.pull().stored == 2
    assert puller.cursor.unfinished == ()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("", "0 of 2"), ("<html>Blocked</html>", "HTML"), (mbox("no headers", mail(1, "Crash", "")), "cannot be read")],
)
def test_what_is_not_the_month_s_mail_is_an_error(start, reply, cause):
    service, puller = start(FakePonyMail, 2)
    service.fail("mbox", Response(200, reply), times=None)
    assert cause in puller.read("failed").error


def test_a_hidden_mail_in_a_month_too_large_to_count_fails_nothing(start, monkeypatch):
    monkeypatch.setattr(archive, "_LOWEST_HIT_CAP", 3)
    service, puller = start(FakePonyMail, 3)
    service.hidden_mails = 1
    assert (puller.pull().gaps, puller.pull().gaps) == ({"mails_hidden": 1}, {})
    assert len(service.asked("mbox")) == 2


def test_a_mails_link_names_its_list(start):
    service, puller = start(FakePonyMail, 1)
    puller.read()
    assert puller.column("url") == [f"{service.url}/thread/%3C1@example.org%3E?%3Cdev.widget.apache.org%3E"]
