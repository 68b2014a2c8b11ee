from contextlib import ExitStack

import pytest

from tests.sources.conftest import waits  # noqa: F401
from tests.sources.pulling import Puller
from tests.trackers.fakes import START


@pytest.fixture
def start(tmp_path):
    """Starts a service with that many threads, and gives it with its puller."""
    with ExitStack() as stack:

        def started(fake, threads=0, **settings):
            service = stack.enter_context(fake())
            for _ in range(threads):
                service.open()
            return service, Puller(
                tmp_path, **{"url": service.url, "since": START, **dict(service.settings), **settings}
            )

        yield started
