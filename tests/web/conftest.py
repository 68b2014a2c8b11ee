import shutil

import pytest
from playwright.sync_api import expect

from mining.cli.app import invoke
from tests.browser import browser  # noqa: F401
from tests.made_up import write_import
from tests.web import forge
from tests.web.history import documents
from tests.web.serving import serving


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """For tests that change nothing."""
    folder = tmp_path_factory.mktemp("explorer")
    lake = ["--lake", str(folder / "lake")]
    assert invoke(["pull", str(write_import(documents(), folder / "history.jsonl")), *lake]) == 0
    assert invoke(["mine", *lake]) == 0
    assert invoke(["report", "--week", "2026-W12", *lake]) == 0
    with serving(folder / "lake") as site:
        yield site


@pytest.fixture(scope="session")
def forged(tmp_path_factory):
    """Likewise, over a lake that was written by hand."""
    with serving(forge.write(tmp_path_factory.mktemp("forge") / "lake")) as site:
        yield site


@pytest.fixture
def own_site(site, tmp_path):
    """Over a copy of the lake, which the `failmine` fixture sees too."""
    with serving(shutil.copytree(site.lake, tmp_path / "lake")) as own:
        yield own


@pytest.fixture
def page(browser):  # noqa: F811
    """No page may throw, break its content policy, or load anything from elsewhere."""
    expect.set_options(timeout=30_000)
    page, surprises = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or surprises.append(request.url))
    page.on("console", lambda message: "status of 4" in message.text or surprises.append(message.text))
    page.on("pageerror", lambda error: surprises.append(error))
    yield page
    page.close()
    assert surprises == []
