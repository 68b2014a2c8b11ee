"""The real explorer on a free port of loopback, in a thread of the test's process."""

import math
import socket
import threading
from contextlib import contextmanager
from functools import cached_property

import requests
import uvicorn

from mining.config import load_config
from mining.web.app import explorer
from mining.web.guard import Access
from mining.web.snapshots import Snapshots


class Site:
    def __init__(self, url, lake):
        self.url, self.lake = url, lake

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=120, **options)

    def post(self, path, data=None, **options):
        return requests.post(self.url + path, data, timeout=120, allow_redirects=False, **options)

    def json(self, path, **params):
        response = self.get(path, params={**params, "format": "json"})
        assert response.status_code == 200, response.text
        return response.json()

    def job(self, external_id):
        """A red job's row, with its document_id and family_id."""
        return self._red_jobs[external_id]

    @cached_property
    def _red_jobs(self):
        """As they were when a test first asked."""
        return {row["external_id"]: row for row in self.json("/jobs", days="all")["jobs"]}

    def family_path(self, external_id):
        return f"/families/{self.job(external_id)['family_id']}"

    def log_path(self, external_id):
        return f"/documents/{self.job(external_id)['document_id']}"


@contextmanager
def serving(lake, **access):
    config = load_config(lake=lake)
    # On a busy machine any request may be slow, and the next one must still see what a test has changed.
    app = explorer(config, Access(**access), Snapshots(config, slow_s=math.inf))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Site(f"http://127.0.0.1:{listener.getsockname()[1]}", lake)
        finally:
            server.should_exit = True
            thread.join()
