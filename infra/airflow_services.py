"""Airflow's own services and their settings: for one machine, and for the Celery cluster."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

import requests

from infra import servers
from infra.processes import Service
from infra.programs import CHECKOUT
from infra.state import LOOPBACK, State

AIRFLOW = Path(sys.executable).with_name("airflow")
ADMIN = "admin"


def base_settings(home: Path, config: Path) -> dict[str, str]:
    """What any `airflow` command needs in order to find the DAGs."""
    return {
        "FAILMINE_CONFIG": str(config),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(CHECKOUT / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "120",
        "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "30",
    }


def service_settings(state: State, config: Path, port: int) -> dict[str, str]:
    """Left at that, Airflow uses SQLite and runs tasks in the scheduler's own processes."""
    passwords = state.write_private("passwords.json", json.dumps({ADMIN: state.secret(ADMIN)}))
    return base_settings(state.subfolder("airflow"), config) | {
        "AIRFLOW__API__HOST": LOOPBACK,
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://{LOOPBACK}:{port}",
        "AIRFLOW__API__SECRET_KEY": state.secret("api"),
        "AIRFLOW__API_AUTH__JWT_SECRET": state.secret("jwt"),
        "AIRFLOW__CORE__FERNET_KEY": state.fernet_key(),
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://{LOOPBACK}:{port}/execution/",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{ADMIN}:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
        "AIRFLOW__CORE__PARALLELISM": str(max(os.cpu_count() or 1, 2)),
        "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": "180",
        # A dead worker's task is retried after about a minute instead of five.
        "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "60",
        "no_proxy": ",".join(filter(None, [LOOPBACK, os.environ.get("no_proxy") or os.environ.get("NO_PROXY")])),
    }


def celery_settings(state: State) -> dict[str, str]:
    return servers.s3_environment(state) | {
        "FAILMINE_LAKE": f"s3://{servers.BUCKET}/lake",
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__CORE__PARALLELISM": "32",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": servers.postgres_url(state, "postgresql+psycopg2"),
        "AIRFLOW__CELERY__RESULT_BACKEND": servers.postgres_url(state, "db+postgresql+psycopg2"),
        "AIRFLOW__CELERY__BROKER_URL": servers.redis_url(state),
        # Its default of one second is too short on a busy machine.
        "AIRFLOW__CELERY__OPERATION_TIMEOUT": "30",
    }


def migrate(state: State, settings: Mapping[str, str]) -> None:
    state.processes.run("migration", [AIRFLOW, "db", "migrate"], env={**os.environ, **settings}, cwd=state.folder)


def core_services(state: State, settings: Mapping[str, str]) -> list[Service]:
    # Airflow's log servers cannot be kept to loopback. The UI reads the tasks' logs from the disk instead.
    parts = (
        ("api-server", "metadatabase", []),
        ("scheduler", "scheduler", ["--skip-serve-logs"]),
        ("dag-processor", "dag_processor", []),
    )
    return [
        Service(
            name,
            [AIRFLOW, name, *flags],
            lambda part=part: _reports_healthy(settings["AIRFLOW__API__BASE_URL"], part),
            settings,
            options={"cwd": state.folder},
        )
        for name, part, flags in parts
    ]


def worker(state: State, settings: Mapping[str, str], name: str) -> Service:
    """A Celery worker that runs one task at a time, in a folder of its own."""
    folder = state.subfolder(name)
    (folder / "pid").unlink(missing_ok=True)
    return Service(
        name,
        [AIRFLOW, "celery", "worker", "--skip-serve-logs", "--concurrency=1", "-H", name, "--pid", folder / "pid"],
        lambda: f"{name} ready." in state.processes.log(name).read_text(errors="replace"),
        {**settings, "TMPDIR": str(folder)},
        options={"cwd": folder},
    )


def _reports_healthy(url: str, part: str) -> bool:
    try:
        return bool(servers.get(f"{url}/api/v2/monitor/health").json()[part]["status"] == "healthy")
    except requests.RequestException:
        return False
