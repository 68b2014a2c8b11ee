"""Runs that share a lake on S3, which answers 409 to a conditional write while another of the key is under way."""

from urllib.parse import unquote

import pyarrow as pa
import pytest

from mining.errors import LakeError
from mining.lake import log
from mining.lake.location import Location
from tests.sources.loopback import FakeService, Response, route

CONFLICT = Response(409, "<Error><Code>ConditionalRequestConflict</Code></Error>")
FACTS = {"ETag": '"1"', "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}


class FakeS3(FakeService):
    """As much as a Delta log needs."""

    def __init__(self):
        super().__init__()
        self.objects = {}
        self.conflicts = 0

    @route("/bucket/?")
    def listing(self, request):
        prefix, after = (request.query.get(name, "") for name in ("prefix", "start-after"))
        rows = "".join(
            f"<Contents><Key>{key}</Key><Size>{len(data)}</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for key, data in sorted(self.objects.items())
            if key.startswith(prefix) and key > after
        )
        return Response(200, f"<ListBucketResult>{rows}</ListBucketResult>")

    @route("/bucket/(.+)")
    def item(self, request, key):
        key = unquote(key)
        if request.method == "GET" and key in self.objects and (wanted := request.headers.get("Range")):
            data, (first, last) = self.objects[key], map(int, wanted.removeprefix("bytes=").split("-"))
            sent = f"bytes {first}-{min(last, len(data) - 1)}/{len(data)}"
            return Response(206, data[first : last + 1], FACTS | {"Content-Range": sent})
        if request.method != "PUT":
            return Response(200, self.objects[key], FACTS) if key in self.objects else Response(404)
        if self.conflicts:
            self.conflicts -= 1
            return CONFLICT
        if key in self.objects and request.headers["If-None-Match"]:
            return Response(412)
        self.objects[key] = request.body
        return Response(200, headers=FACTS)


@pytest.fixture
def s3(monkeypatch):
    with FakeS3() as s3:
        for name, value in {"ENDPOINT_URL": s3.url, "ACCESS_KEY_ID": "made-up", "SECRET_ACCESS_KEY": "made-up"}.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        monkeypatch.setattr(log.time, "sleep", lambda seconds: None)
        yield s3


def test_a_conflict_is_tried_again_and_a_lost_race_is_not(s3):
    location, columns = Location.parse("s3://bucket/table"), [("id", pa.string()), ("more", pa.string())]

    def commit(snapshot, name):
        return log.commit(location, snapshot, [log.DataFile(name, 1, 1)], [], changes=True)

    s3.conflicts = 2
    log.create(location, pa.schema(columns[:1]), "A row")
    s3.conflicts = 2
    assert log.add_columns(location, log.load(location), pa.schema(columns))
    first, second = log.load(location), log.load(location)
    s3.conflicts = 2
    assert (commit(first, "first"), commit(second, "second")) == (True, False)
    assert [file.name for file in log.load(location).files] == ["first"]
    s3.conflicts = 1000
    with pytest.raises(LakeError, match="cannot commit to s3://bucket/table"):
        commit(log.load(location), "third")


@pytest.mark.parametrize("replacement", [b"a longer one", b"few"])
def test_a_file_that_another_run_replaces_is_read_whole(s3, replacement):
    s3.objects["marker.json"] = b"the first"
    s3.on("marker.json", lambda _: s3.objects.update({"marker.json": replacement}), after=1)
    assert Location.parse("s3://bucket/marker.json").read_bytes() == replacement
