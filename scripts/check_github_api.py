"""Holds the GitHub connectors' requests, and the fake GitHub's replies, to GitHub's OpenAPI description.

    python -m scripts.check_github_api [api.github.com.json]

With no file, `npm` fetches the description. Both connectors pull twice: from the fake as it is, and with every
field left out or null that the description lets be.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from mining.pipeline.pull.runs import pull_runs
from mining.sources.checks import checks_of
from tests.sources.fake_github import FakeGitHub
from tests.sources.loopback import Request, Response
from tests.sources.pulling import NOW, TOKEN, Puller, ago

PACKAGE = "@octokit/openapi@24.0.0"
MEMBER = "package/generated/api.github.com.json"
# GraphQL has a schema of its own.
UNDESCRIBED = ("/graphql",)
# With these null or absent there would be nothing to pull.
ALWAYS_KEPT = ("status", "conclusion", "pull_request", "body")
TYPES = {"object": dict, "array": list, "string": str, "integer": int, "number": (int, float), "boolean": bool}
EXPECTED_OPERATIONS = 18

Json = dict[str, Any]


class Description:
    def __init__(self, document: Json) -> None:
        self._document = document
        # Fewest placeholders first, so that /issues/comments wins over /issues/{issue_number}.
        self._paths = sorted(document["paths"], key=lambda path: path.count("{"))

    def operation(self, path: str) -> Json | None:
        path = path.replace("/repositories/7", "/repos/owner/repo")
        for template in self._paths:
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
                return self._document["paths"][template].get("get")
        return None

    def resolved(self, node: Json) -> Json:
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.resolved(self._document["components"][kind][name])

    def request_faults(self, operation: Json, request: Request) -> Iterator[str]:
        declared = {parameter["name"]: parameter for parameter in map(self.resolved, operation["parameters"])}
        for name, text in request.query.items():
            if name not in declared:
                yield f"no such parameter: {name}"
                continue
            schema = self.resolved(declared[name]["schema"])
            # `created` is described as one time, and documented as a range of them.
            for part in text.split("..") if name == "created" else [text]:
                yield from self.faults(schema, part if schema["type"] == "string" else json.loads(part), name)

    def body_schema(self, operation: Json, status: int) -> Json | None:
        content = self.resolved(operation["responses"].get(str(status), {})).get("content", {})
        return content.get("application/json", {}).get("schema")

    def faults(self, schema: Json, value: Any, where: str) -> Iterator[str]:
        """The fake leaves out fields that no connector reads, but may not invent or mistype one."""
        schema = self.resolved(schema)
        if value is None:
            yield from [] if schema.get("nullable") else [f"{where} may not be null"]
        elif "oneOf" in schema:
            yield from min((list(self.faults(choice, value, where)) for choice in schema["oneOf"]), key=len)
        elif not isinstance(value, TYPES[schema["type"]]) or value not in schema.get("enum", [value]):
            yield f"{where} may not be {value!r}"
        elif schema.get("format") == "date-time" and not re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", value):
            yield f"{where} is not a time: {value!r}"
        elif isinstance(value, list):
            yield from (fault for item in value for fault in self.faults(schema["items"], item, where))
        elif isinstance(value, dict):
            for key, item in value.items():
                known = schema["properties"].get(key)
                yield from self.faults(known, item, f"{where}.{key}") if known else [f"no such field: {where}.{key}"]

    def least(self, schema: Json, value: Any) -> Any:
        """The value with as little in it as the description allows."""
        schema = self.resolved(schema)
        if schema.get("nullable"):
            return None
        if isinstance(value, list):
            return [self.least(schema["items"], item) for item in value]
        if not isinstance(value, dict):
            return value
        fields = next((choice for choice in schema.get("oneOf", ()) if "properties" in choice), schema)
        required = {
            key: self.least(fields["properties"][key], value[key]) for key in fields.get("required", ()) if key in value
        }
        return required | {key: value[key] for key in ALWAYS_KEPT if key in value}


class CheckedGitHub(FakeGitHub):
    def __init__(self, description: Description, *, says_least: bool) -> None:
        super().__init__(token=TOKEN)
        self.faults: set[str] = set()
        self.operations: set[str] = set()
        self._description = description
        self._says_least = says_least

    def answer(self, request: Request) -> Response:
        response = super().answer(request)
        operation = self._description.operation(request.path)
        if operation is None:
            self.faults |= set() if request.path in UNDESCRIBED else {f"no such operation: {request.path}"}
            return response
        faults = list(self._description.request_faults(operation, request))
        if str(response.status) not in operation["responses"]:
            faults.append(f"no such status: {response.status}")
        if schema := self._description.body_schema(operation, response.status):
            faults += self._description.faults(schema, response.body, "reply")
            if self._says_least and not faults:
                response = Response(response.status, self._description.least(schema, response.body), response.headers)
        self.operations.add(operation["operationId"])
        self.faults |= {f"{operation['operationId']}: {fault}" for fault in faults}
        return response


def pull_everything(github: CheckedGitHub, folder: Path) -> None:
    """A history that makes the connectors use each of their requests."""
    github.clock = NOW
    old = github.add_issue("Old", "text", at=ago(days=40), labels=["bug"])
    edited = github.add_comment(old, "first", at=ago(days=39))
    github.add_comment(old, "Duplicate of #2", at=ago(days=2))
    old.update(state="closed", state_reason="duplicate")
    for minutes in range(120):
        github.add_issue("Crowded", at=ago(days=1), is_pull=minutes % 2)
    steps = [{"name": "Test", "number": 1, "status": "completed", "conclusion": "failure", "started_at": None}]
    pushed = github.add_run(at=ago(days=3))
    github.add_job(pushed, "test")
    github.add_pull(pushed, event="push")
    run = github.add_run(at=ago(days=5), status="in_progress", conclusion=None)
    github.add_artifact(github.add_job(run, "test", "failure", steps=steps), "junit", b"<testsuite/>")
    github.add_job(run, "build", None)
    forked = github.add_run(at=ago(days=4), conclusion="cancelled")
    pull = github.add_pull(forked, owner="fork", files=["gemm.cu"])
    github.add_cancelled_job(forked, "hung", minutes=90, has_timed_out=True)
    github.add_issue("Linked", f"{github.site}/runs/{github.add_job(github.add_run(at=ago(days=50)), 'old')['id']}")
    place = {"url": github.url, "project": github.project, "token_env": "THE_TOKEN", "since": ago(days=30)}
    pullers = [Puller(folder, type="github_issues", **place), Puller(folder, type="github_actions", **place)]
    pullers.append(Puller(folder, type="github_actions", branches=("main",), **place))
    for _ in range(2):
        for puller in pullers:
            puller.pull()
        github.clock += timedelta(hours=1)
        github.edit(edited, body="edited")
        github.rerun_failed_jobs(run)
    assert pull_runs(pullers[1].config, pull_request=pull["number"]).ok
    assert pull_runs(pullers[1].config, commit="000000").ok
    assert "failed" not in {check.result for puller in pullers for check in checks_of(puller.config.sources[0])}


def fetched_description(folder: Path) -> Json:
    subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return json.load(next(archive.extractfile(member) for member in archive if member.name == MEMBER))


def main() -> int:
    os.environ |= {"THE_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        document = json.loads(Path(sys.argv[1]).read_bytes()) if sys.argv[1:] else fetched_description(folder)
        faults, operations = set(), set()
        for says_least in (False, True):
            with CheckedGitHub(Description(document), says_least=says_least) as github:
                pull_everything(github, folder / str(says_least))
            faults |= github.faults
            operations |= github.operations
    if len(operations) != EXPECTED_OPERATIONS:
        faults.add(f"expected {EXPECTED_OPERATIONS} operations, and saw: {', '.join(sorted(operations))}")
    print("\n".join(sorted(faults)) or f"{len(operations)} operations agree with GitHub's description")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
