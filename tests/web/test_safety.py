"""Who is let in, and what is refused."""

import http.client
import os
import re
import signal
import subprocess
import sys

import pytest
import requests

from mining.config import load_config
from mining.pipeline.curate import correct
from mining.web.guard import Access
from mining.web.screens.search import PASTE_BYTES
from tests.web.serving import serving

TOKEN = "a-long-made-up-token"


def corrections(site):
    return correct.corrections(load_config(lake=site.lake))


@pytest.mark.parametrize(
    "host", ["rebound.example", "localhost.example", "127.0.0.1.example:80", "x@localhost", "[", ""]
)
def test_a_foreign_host_header_is_refused(site, host):
    assert site.get("/", headers={"Host": host}).status_code == 403


def test_the_names_that_a_server_answers_to():
    assert all(map(Access().answers_to, ["localhost:1", "127.0.0.1", "[::1]:8765"]))
    assert not Access().answers_to("192.0.2.7")
    shared = Access(token=TOKEN, host="192.0.2.7", url="https://ci.example/failmine")
    assert all(map(shared.answers_to, ["192.0.2.7:8765", "CI.example"]))
    assert not shared.answers_to("other.example")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_write_from_another_site_changes_nothing(site, headers):
    assert site.post(site.family_path("unit-19") + "/assign", {"text": "x"}, headers=headers).status_code == 403
    assert corrections(site) == []


def test_only_a_post_writes(site):
    assert site.get(site.family_path("unit-19") + "/assign?text=x").status_code == 405
    assert corrections(site) == []


def test_read_only_has_no_forms_and_refuses_writes_but_takes_a_paste(site):
    family = site.family_path("unit-19")
    with serving(site.lake, is_read_only=True) as kiosk:
        assert 'method="post"' not in kiosk.get(family).text
        assert kiosk.post(f"{family}/mute").status_code == 403
        assert kiosk.post("/search", {"log": "KeyError: 'tile_size'"}).status_code == 303
    assert 'method="post"' in site.get(family).text
    assert corrections(site) == []


def test_with_a_token_nothing_of_the_lake_is_shown_without_it(site):
    paths = ["/", site.log_path("long") + "/text", "/reports/2026-W12/report.csv", "/sources?format=json"]
    with serving(site.lake, token=TOKEN) as shared:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"failmine_session={TOKEN}"}):
            assert {shared.get(path, headers=headers).status_code for path in paths} == {401}
        assert shared.post("/search", {"log": "x"}).status_code == 401
        assert shared.get("/reports", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert shared.post("/sign-in", {"token": "wröng"}).status_code == 401
        entered = shared.post("/sign-in", {"token": TOKEN, "next": "//other.example/"})
        assert entered.headers["location"] == "/"
        assert "httponly" in entered.headers["set-cookie"].lower()
        assert TOKEN not in entered.headers["set-cookie"]


def test_under_a_configured_path_every_link_has_it(site):
    with serving(site.lake, url="https://ci.example/failmine") as proxied:
        for path in ("/failmine", "/failmine" + site.family_path("unit-19"), site.log_path("long"), "/grid"):
            page = proxied.get(path, headers={"Host": "ci.example"})
            links = re.findall(r'(?:href|src|action|data-lines)="(/[^"]*)', page.text)
            assert page.status_code == 200
            assert [link for link in links if not link.startswith("/failmine/")] == []
        assert proxied.get("/failmine/static/explorer.css").status_code == 200


def test_every_answer_has_the_content_policy(site):
    for path in ("/search", "/nothing", "/search?format=json", "/static/log.js"):
        headers = site.get(path).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"
    assert site.get("/reports/2026-W12/report.html").headers["content-security-policy"].startswith("sandbox")


def test_an_oversized_paste_is_refused_before_it_is_read(site):
    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/search", headers={"Content-Length": str(10**10)})
    answer = connection.getresponse()
    assert (answer.status, b"Paste only" in answer.read()) == (413, True)
    chunks = (b"x" * 2**20 for _ in range(PASTE_BYTES // 2**20 + 1))
    assert site.post("/search", chunks, headers={"Content-Type": "text/plain"}).status_code == 413


def test_serve_refuses_to_start_unsafely_or_for_nothing(site, failmine, monkeypatch):
    # With no lake here, a server that ignored the token would still end before it listened.
    assert "FAILMINE_TOKEN" in failmine("serve", "--host", "0.0.0.0", code=2).err
    assert "no lake" in failmine("serve", code=2).err
    assert "cannot listen" in failmine("serve", "--lake", site.lake, "--port", site.url.split(":")[2], code=2).err
    monkeypatch.setenv("FAILMINE_TOKEN", "short")
    assert "too easy" in failmine("serve", code=2).err


def test_serve_says_where_it_is_and_ends_on_ctrl_c(site):
    command = [sys.executable, "-m", "mining", "serve", "--port", "0", "--lake", site.lake, "--read-only"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"FAILMINE_TOKEN": TOKEN}
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            assert requests.get(url, timeout=120).status_code == 401
            assert (
                "Read-only"
                in requests.get(f"{url}search", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120).text
            )
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
