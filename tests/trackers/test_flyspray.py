from datetime import timedelta

import pytest

from tests.files.reading import TRACEBACK
from tests.sources.loopback import Response
from tests.trackers.fakes import START, FakeFlyspray, FakeFlysprayCopy
from tests.trackers.flyspray_pages import page


def test_flyspray_takes_closed_tasks_and_counts_those_it_cannot_see(start):
    service, puller = start(FakeFlyspray, 3)
    service.touch(1, closed=("Fixed", "in 1.2"))
    service.touch(2, hidden=True)
    service.touch(3, deleted=True)
    assert puller.read().gaps == {"deleted": 2}
    assert [(row["text"], row["resolution"]) for row in puller.documents().values()] == [(TRACEBACK.strip(), "fixed")]


def test_a_flyspray_task_that_changes_behind_a_paused_pull_is_not_missed(start):
    service, puller = start(FakeFlyspray, 4, parallel_downloads=1)
    service.fail("task_id=3", Response(429, "", {"Retry-After": 9999}))
    puller.pull("paused")
    service.comment(1, "behind")
    service.clock += timedelta(days=5)
    puller.pull()
    puller.pull()
    assert puller.documents()["1#comment11"]["text"] == "behind"


def test_a_static_copy_is_read_once_across_its_holes(start):
    service, puller = start(FakeFlysprayCopy, 3, since=None)
    service.touch(2, project=2)
    service.threads[199] = service.threads[205] = service.threads[3]
    puller.pull()
    assert set(puller.documents()) == {"1", "3", "199", "205"}
    service.requests.clear()
    assert (puller.pull().seen, len(service.requests)) == (0, 6)


def test_a_static_copy_is_entered_by_date(start):
    service, puller = start(FakeFlysprayCopy, 1000, since=START + timedelta(hours=997))
    puller.read()
    assert set(puller.documents()) == {"998", "999", "1000"}
    assert len(service.requests) < 450


def test_a_snapshot_of_the_list_is_not_taken_for_a_live_one(start):
    service, puller = start(FakeFlysprayCopy, 3, since=None)
    snapshot = page(
        '<table id="tasklist_table"><tr><td><a href="/task/3">3</a></td></tr></table><a href="?pagenum=2">Next</a>'
    )
    service.fail("/index.php", Response(200, snapshot), times=None)
    assert puller.read().count == 3


@pytest.mark.parametrize(
    ("reply", "cause"), [("<html><body>Are you a robot?</body></html>", "not a Flyspray page"), (page("")[:-20], "cut")]
)
def test_a_gate_or_a_cut_page_is_not_the_end_of_a_copy(start, reply, cause):
    service, puller = start(FakeFlysprayCopy, 3, since=None)
    service.fail("/task/2$", Response(200, reply), times=None)
    assert cause in puller.read("failed").error


def test_a_list_without_a_table_is_a_quiet_site_and_not_a_copy(start):
    service, puller = start(FakeFlyspray, 2)
    service.clock += timedelta(days=5)
    puller.pull()
    service.requests.clear()
    assert (puller.pull().seen, len(service.requests)) == (0, 1)
