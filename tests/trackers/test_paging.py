"""Paging through rows that share a timestamp, which Jira and Bugzilla both need."""

import pytest

from tests.trackers.fakes import FakeBugzilla, FakeJira, FakeJiraCloud
from tests.trackers.helpers import edit_in_bulk


@pytest.mark.parametrize("fake", [FakeJira, FakeBugzilla])
@pytest.mark.parametrize("after", [1, 2, 3])
def test_an_edit_inside_one_timestamp_hides_no_row(start, fake, after):
    service, puller = start(fake, 12)
    edit_in_bulk(service)
    service.on(service.listing, lambda request: [service.touch(1), service.touch(2)], after=after)
    assert puller.read().count == 12


@pytest.mark.parametrize("fake", [FakeJira, FakeJiraCloud, FakeBugzilla])
@pytest.mark.parametrize("page_size", [1, 2])
def test_tiny_pages_of_one_timestamp(start, fake, page_size):
    service, puller = start(fake, 5)
    service.page_size = page_size
    edit_in_bulk(service)
    assert puller.read().count == 5
