import os
import subprocess
import sys

import pytest

from infra.airflow_services import base_settings
from infra.programs import CHECKOUT
from tests.dags.inside_airflow import parse
from tests.sources.loopback import FakeService

SOURCES = """
[[sources]]
name = "ci"
type = "github_actions"
project = "example/loom"
url = "{url}"

[[sources]]
name = "issues"
type = "github_issues"
project = "example/loom"
url = "{url}"

[[sources]]
name = "saved logs"
type = "files"
path = "logs"
"""

pytestmark = pytest.mark.slow


@pytest.fixture
def service():
    with FakeService() as service:
        yield service


def test_three_dags_follow_the_configuration(airflow, tmp_path, service):
    (tmp_path / "failmine.toml").write_text('[schedule]\nnightly = "30 */6 * * *"\n' + SOURCES.format(url=service.url))
    dags, errors = airflow(parse)
    assert errors == []
    assert {name: dag["cron"] for name, dag in dags.items()} == {
        "failmine_nightly": "30 */6 * * *",
        "failmine_weekly_report": "0 6 * * 1",
        "failmine_maintenance": "0 12 * * 0",
    }
    tasks = {name: settings for dag in dags.values() for name, settings in dag["tasks"].items()}
    assert [name for name, (retries, timeout, _) in tasks.items() if not (retries and timeout)] == ["conclude"]
    # Two sources on one host share one limit.
    limits = {name: limit for name, (_, _, limit) in tasks.items() if name.endswith(".pull")}
    hosts = [f"127_0_0_1_{service.url.rsplit(':', 1)[1]}", "files"]
    assert limits == {f"{round_}from_{host}.pull": 2 for round_ in ("", "rest.") for host in hosts}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lak = "lake"', "unknown key lak; the nearest valid one is lake"),
        ("lake = ", "Invalid value (at end of document)"),
        ('[schedule]\nmaintenance = "on Sundays"', "schedule.maintenance is not a cron string: 'on Sundays'"),
        (None, "No such file or directory"),
    ],
)
def test_a_bad_configuration_is_one_clear_import_error(airflow, tmp_path, text, message):
    if text:
        (tmp_path / "failmine.toml").write_text(text)
    dags, (error,) = airflow(parse)
    assert dags == {}
    assert error.count("Traceback") == 1
    assert str(tmp_path / "failmine.toml") in error.splitlines()[-1]
    assert error.splitlines()[-1].endswith(message)


def test_workers_never_fall_back_on_a_lake_of_their_own(airflow):
    dags, (error,) = airflow(parse, environment={"FAILMINE_CONFIG": ""})
    assert dags == {}
    assert "set FAILMINE_CONFIG" in error


def test_a_file_that_imports_the_dags_adds_them_to_another_airflow(airflow, tmp_path):
    (tmp_path / "failmine.toml").touch()
    (tmp_path / "failmine.py").write_text("# failmine's Airflow DAGs\nfrom dags.failmine_dags import *\n")
    dags, errors = airflow(parse, tmp_path)
    assert (len(dags), errors) == (3, [])


def test_parsing_touches_neither_the_network_nor_the_lake(tmp_path, service):
    config = tmp_path / "failmine.toml"
    config.write_text('lake = "s3://bucket/lake"\n' + SOURCES.format(url=service.url))
    s3 = {"AWS_ENDPOINT_URL": service.url, "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    script = "import sys, dags.failmine_dags; print('loaded:', {'deltalake', 'duckdb', 'pyarrow'} & set(sys.modules))"
    environment = os.environ | s3 | base_settings(tmp_path, config)
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=CHECKOUT, text=True)
    assert "loaded: set()" in output
    assert service.requests == []
