import gzip
import logging
import ssl
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
import trustme

from mining.errors import SourceError
from mining.sources.base import Context, Paused
from mining.sources.http.source import HttpSource
from mining.sources.http.transport import Credentials
from mining.sources.settings import SourceSettings
from tests.sources.loopback import DROP, FakeService, Response, redirect, route
from tests.sources.pulling import TOKEN, Notices, needs_recordings, recorded

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Plain(FakeService):
    @route("/rows")
    def rows(self, request):
        return self.paged(request, list(range(5)), default=2)

    @route("/thing")
    def thing(self, request):
        return {"name": "thing"}


class Connector(HttpSource):
    def credentials(self, token):
        return Credentials({"Private-Token": token}, {"api_key": token})

    def fetch(self, window):
        yield from ()

    def probes(self):
        return []


@pytest.fixture
def service():
    with Plain() as service:
        service.clock = NOON
        yield service


@pytest.fixture
def elsewhere():
    with Plain() as service:
        yield service


@pytest.fixture
def connect(service, monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)

    def connect(**settings):
        settings = {"url": service.url, "token_env": "THE_TOKEN"} | settings
        source = SourceSettings(name="ci", type="gitlab_ci", project="a/b", **settings)
        return Connector(source, Context(progress=Notices()))

    return connect


def carries_token(request):
    return TOKEN in request.target + str(request.headers)


def test_names_itself_honestly_and_takes_the_servers_clock(service, connect):
    client = connect().client
    assert client.json("/thing") == {"name": "thing"}
    service.clock += timedelta(hours=1)
    client.json("/thing")
    assert client.started_at == NOON
    assert service.requests[0].headers["User-Agent"].startswith("failmine/")


@pytest.mark.parametrize(
    "fault",
    [
        DROP,
        Response(502, "<html>Bad gateway</html>"),
        Response(200, {"name": "thing"}, cut_at=5),
        Response(200, '{"name": "th'),
        Response(200, ""),
    ],
)
def test_a_passing_fault_is_retried_with_growing_waits(service, connect, waits, fault):
    service.fail("/thing", fault, times=3)
    assert connect().client.json("/thing") == {"name": "thing"}
    assert len(waits) == 3
    assert waits == sorted(waits)


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        (DROP, "connection was dropped", 5),
        (Response(500), "answered 500", 5),
        (Response(200, "[1, 2"), "cut or is not JSON", 5),
        (Response(200, "<!DOCTYPE html><p>Sign in"), "HTML in place of JSON", 1),
        (Response(200, ["a", "list"]), "another shape", 1),
        (Response(401, {"message": f"bad {TOKEN}"}), "token in THE_TOKEN is valid and has the scope read_api", 1),
        (Response(403, {"message": "Forbidden"}), "THE_TOKEN", 1),
        (Response(404), "check url and project", 1),
        (redirect("/thing"), "in a loop", 10),
        (redirect("file:///no/such/file"), "not HTTP", 1),
    ],
)
def test_a_lasting_fault_is_named_without_the_token(service, connect, fault, message, requests):
    service.fail("/thing", fault, times=None)
    with pytest.raises(SourceError, match=message) as raised:
        connect().client.json("/thing")
    assert TOKEN not in str(raised.value)
    assert len(service.requests) == requests


def test_a_silent_server_times_out(service, connect):
    service.delay_s = 0.3
    with pytest.raises(SourceError, match="no answer in time"):
        connect(timeout_s=0.02).client.get("/thing", tries=1)


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (Response(429, headers={"Retry-After": 30, "RateLimit-Remaining": 99}), 30),
        (Response(503, headers={"Retry-After": format_datetime(NOON + timedelta(seconds=40), usegmt=True)}), 40),
        (Response(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(NOON.timestamp()) + 500}), 500),
        (Response(429, headers={"X-RateLimit-Reset": "2026-03-02T12:02Z"}), 120),
        (Response(429, headers={"RateLimit-Reset": int(NOON.timestamp()) + 20}), 20),
        (Response(429, headers={"RateLimit-Remaining": 9, "RateLimit-Reset": 50, "RateLimit-User-Reset": 7}), 7),
        (Response(429, {"extras": {"wait_seconds": 9}}), 9),
        (
            Response(
                403,
                {"message": "You have exceeded a secondary rate limit"},
                {"X-RateLimit-Remaining": 4000, "X-RateLimit-Reset": int(NOON.timestamp()) + 3000},
            ),
            60,
        ),
    ],
)
def test_waits_as_long_as_each_service_asks_and_says_so(service, connect, waits, limit, seconds):
    service.fail("/thing", limit)
    source = connect()
    assert source.client.json("/thing") == {"name": "thing"}
    assert seconds - 1 < sum(waits) <= seconds + 1
    assert "waiting" in source.context.progress.said[0]


@needs_recordings
@pytest.mark.parametrize(
    "name",
    [
        "github-issues/limit-primary.json",
        "github-issues/limit-secondary-retry-after.json",
        "github-issues/limit-secondary-body-only.json",
        "buildkite/doc-429.json",
    ],
)
def test_recorded_limits_are_told_from_refusals(service, connect, name):
    limit = recorded(name)
    service.fail("/thing", Response(429, limit.body) if limit.status == 200 else limit)
    with pytest.raises(Paused):
        connect(max_wait_s=0).client.json("/thing")


def test_a_long_or_endless_limit_pauses(service, connect, waits):
    service.fail("/thing", Response(429, headers={"Retry-After": 3000}))
    with pytest.raises(Paused, match="50 minutes, which is over max_wait_s"):
        connect().client.json("/thing")
    assert not waits
    service.fail("/thing", Response(429, headers={"Retry-After": 0}), times=None)
    with pytest.raises(Paused, match="again and again"):
        connect().client.json("/thing")


def test_keeps_to_a_services_pace(connect, waits, monkeypatch):
    monkeypatch.setattr(Connector, "PACES", [(3, 100.0)])
    client = connect().client
    for _ in range(7):
        client.get("/thing")
    assert 190 < sum(waits) <= 200


def test_credentials_follow_a_redirect_only_within_the_service(service, elsewhere, connect, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text(f"machine 127.0.0.1 login me password {TOKEN}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    service.fail("/old", Response(301, headers={"Location": "/moved", "Set-Cookie": f"session={TOKEN}"}))
    service.fail("/moved", redirect(f"{elsewhere.url}/away"))
    elsewhere.fail("/away", redirect(f"{service.url}/thing"))
    assert connect().client.json("/old") == {"name": "thing"}
    assert [carries_token(request) for request in service.requests] == [True, True, False]
    assert not carries_token(elsewhere.requests[0])
    assert "Authorization" not in elsewhere.requests[0].headers


def test_a_next_link_elsewhere_is_asked_of_the_service(service, elsewhere, connect):
    service.fail("/rows", Response(200, [0, 1], {"Link": f'<{elsewhere.url}/rows?page=2>; rel="next"'}))
    assert connect().client.rows("/rows") == [0, 1, 2, 3, 4]
    assert not elsewhere.requests


def test_pages_that_link_in_a_circle_end_in_an_error(service, connect):
    service.fail("/rows", Response(200, [0], {"Link": '</rows?page=2>; rel="next"'}), times=None)
    with pytest.raises(SourceError, match="gave before"):
        connect().client.rows("/rows")


def test_an_expired_signed_link_is_asked_for_again_and_never_shown(service, elsewhere, connect, caplog):
    caplog.set_level(logging.DEBUG)
    service.fail("/log", redirect(f"{elsewhere.url}/thing?sig=signature"), times=None)
    elsewhere.fail("/thing", Response(403))
    assert connect().client.get("/log").ok
    assert len(service.requests) == 2
    elsewhere.fail("/thing", DROP, times=None)
    with pytest.raises(SourceError) as raised:
        connect().client.get("/log")
    assert "/log" in caplog.text
    assert not [secret for secret in ("signature", TOKEN) if secret in caplog.text + str(raised.value)]


def test_text_is_read_as_utf8_without_the_token(service, connect):
    service.fail("/log", Response(200, f"\ufeffé → {TOKEN}\r\n"))
    assert connect().client.get("/log").text() == "é → [REDACTED:token]\r\n"


def test_a_log_keeps_its_head_and_tail_and_a_download_has_an_end(service, connect):
    log = "".join(f"line {number}\n" for number in range(100_000))
    service.fail("/log", Response(200, gzip.compress(log.encode()), {"Content-Encoding": "gzip"}), times=None)
    client = connect().client
    kept = client.get("/log").log(1000)
    assert (kept.text[:7], kept.text[-11:], kept.was_cut) == ("line 0\n", "line 99999\n", True)
    assert client.get("/log", max_bytes=14).log(1000) == ("line 0\nline 1\n", True)


def test_a_missing_or_broken_token_names_its_variable(connect, monkeypatch):
    with pytest.raises(SourceError, match="OTHER_TOKEN is not set: set it to a token with the scope read_api"):
        connect(token_env="OTHER_TOKEN")
    monkeypatch.setenv("THE_TOKEN", "two\nlines")
    with pytest.raises(SourceError, match="THE_TOKEN holds a line break"):
        connect()


def test_the_usual_variable_is_not_sent_to_another_url(service, connect, monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", TOKEN)
    connect(token_env=None).client.get("/thing")
    assert not carries_token(service.requests[0])


def test_a_private_ca_is_trusted_only_when_named(connect, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Plain(tls=tls) as service:
        with pytest.raises(SourceError, match="ca_file"):
            connect(url=service.url).client.get("/thing")
        assert connect(url=service.url, ca_file=tmp_path / "ca.pem").client.get("/thing").ok


def test_uses_the_proxy_of_the_environment(service, elsewhere, connect, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", elsewhere.url)
    connect().client.get("/thing")
    assert elsewhere.requests[0].target.startswith(f"{service.url}/thing")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    connect().client.get("/thing")
    assert (len(service.requests), len(elsewhere.requests)) == (1, 1)


def test_parallel_work_is_ordered_and_bounded(connect):
    together, taken, running = threading.Barrier(3, timeout=20), [], set()

    def items():
        for number in range(30):
            taken.append(number)
            yield number
        raise SourceError("the listing broke")

    def work(number):
        running.add(number)
        at_once = len(running)
        if number < 3:
            together.wait()
        running.remove(number)
        return number, at_once

    results = []
    with pytest.raises(SourceError, match="listing broke"):
        for result in connect(parallel_downloads=3).in_parallel(work, items()):
            results.append(result)
            assert len(taken) - len(results) < 6
    assert [number for number, _ in results] == list(range(30))
    assert max(at_once for _, at_once in results) == 3
