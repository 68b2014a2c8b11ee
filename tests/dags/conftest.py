import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from infra.airflow_services import base_settings
from tests.dags import inside_airflow


@pytest.fixture(scope="session")
def airflow_process(tmp_path_factory):
    """Real Airflow on SQLite. It takes over logging and is slow to start, so it gets one process for all tests."""
    home = tmp_path_factory.mktemp("airflow")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    settings = (
        inherited | base_settings(home, home / "failmine.toml") | {"AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "0"}
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), inside_airflow.start, (settings,)) as process:
        yield process


@pytest.fixture
def airflow(airflow_process, tmp_path):
    """Calls a function of `inside_airflow` there, with ./failmine.toml as the configuration."""

    def call(function, *arguments, environment=(), **options):
        variables = {"FAILMINE_CONFIG": str(tmp_path / "failmine.toml"), **dict(environment)}
        return airflow_process.submit(inside_airflow.call, variables, function, *arguments, **options).result()

    return call
