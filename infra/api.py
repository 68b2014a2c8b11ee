"""Drives a running Airflow through its REST API, for the cluster's test and benchmark."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import requests

from infra.airflow_services import ADMIN
from infra.processes import LaunchError
from infra.state import State

T = TypeVar("T")

NIGHTLY = "failmine_nightly"
_WAIT_SECONDS = 1200


def wait_for(condition: Callable[[], T], what: str, every_s: float = 1.0) -> T:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {_WAIT_SECONDS} s for {what}")
        time.sleep(every_s)
    return found


class Api:
    def __init__(self, state: State, settings: Mapping[str, str]) -> None:
        self._url = settings["AIRFLOW__API__BASE_URL"]
        self._session = requests.Session()
        self._session.trust_env = False
        # The server may close an idle connection just as it is used again.
        self._session.headers["Connection"] = "close"
        token = self._ask("POST", "auth/token", {"username": ADMIN, "password": state.secret(ADMIN)})["access_token"]
        self._session.headers["Authorization"] = f"Bearer {token}"

    def get(self, path: str) -> Any:
        return self._ask("GET", f"api/v2/{path}")

    def post(self, path: str, **body: Any) -> Any:
        return self._ask("POST", f"api/v2/{path}", body)

    def unpause(self, dag_id: str) -> None:
        """The scheduler then starts a run for the latest interval."""
        wait_for(lambda: self._is_parsed(dag_id), f"{dag_id} to be parsed")
        self._ask("PATCH", f"api/v2/dags/{dag_id}", {"is_paused": False})

    def ended_run(self, dag_id: str, run_id_prefix: str, every_s: float = 1.0) -> dict[str, Any]:
        """The first run whose id starts so, once it has ended, with its `task_instances`."""

        def ended() -> list[dict[str, Any]]:
            runs = self.get(f"dags/{dag_id}/dagRuns?state=success&state=failed&order_by=id")["dag_runs"]
            return [run for run in runs if run["dag_run_id"].startswith(run_id_prefix)]

        run, *_ = wait_for(ended, f"the {run_id_prefix} run of {dag_id} to end", every_s)
        return dict(run | self.get(f"dags/{dag_id}/dagRuns/{run['dag_run_id']}/taskInstances?limit=100"))

    def _is_parsed(self, dag_id: str) -> bool:
        for error in self.get("importErrors")["import_errors"]:
            raise LaunchError(error["stack_trace"])
        return any(dag["dag_id"] == dag_id for dag in self.get("dags")["dags"])

    def _ask(self, method: str, path: str, body: Any = None) -> Any:
        response = self._session.request(method, f"{self._url}/{path}", json=body, timeout=120)
        if not response.ok:
            raise LaunchError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json()
