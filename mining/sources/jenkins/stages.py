"""A pipeline's stages, from whichever plugin the server has. The build's own log mixes parallel stages, unnamed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from mining import dates
from mining.records import Row
from mining.sources.http.client import Client
from mining.sources.jenkins.items import Item

# A build can be deleted between two requests, so one refusal does not show that a plugin is missing.
_REFUSALS_TO_GIVE_UP = 3
_REFUSED = (400, 403, 404)
# What Graph View gives for a stage that has printed nothing.
NO_LOG = "No logs found"
_NOT_PASSED = ("FAILURE", "UNSTABLE", "ABORTED")
_ALL_NODES = {"limit": 10_000}


class Stage(NamedTuple):
    id: str
    # Those of the stages around it, then its own.
    names: tuple[str, ...]
    # As a build's result is spelled.
    result: str
    started_at: datetime | None
    duration_ms: int | None
    agent: str | None
    # Its log and its steps are its own, without those of the stages inside it.
    log_path: str | None
    steps_path: str
    page_path: str


class Stages:
    def __init__(self, client: Client) -> None:
        # None until it has been asked.
        self.has_plugin: bool | None = None
        self._client = client
        self._plugins: list[Callable[[Item, int], list[Stage] | None]] = [
            partial(self._from_graph_view, "stages"),
            # Its names in earlier versions.
            partial(self._from_graph_view, "pipeline-overview"),
            partial(self._from_graph_view, "pipeline-console"),
            self._from_blue_ocean,
        ]
        self._refusals: Counter[int] = Counter()

    def of(self, job: Item, number: int) -> list[Stage] | None:
        """None where the server has no such plugin."""
        for index, plugin in enumerate(self._plugins):
            if self._refusals[index] < _REFUSALS_TO_GIVE_UP:
                stages = plugin(job, number)
                self._refusals[index] = self._refusals[index] + 1 if stages is None else 0
                self.has_plugin = stages is not None
                if stages is not None:
                    return list(self._with_results_of_their_own(stages))
        return None

    def _with_results_of_their_own(self, stages: Sequence[Stage]) -> Iterator[Stage]:
        """A stage can fail by a step of its own, or only because one inside it did."""
        for stage in stages:
            depth = len(stage.names)
            inner = [other.result for other in stages if other.names[:depth] == stage.names and other.names[depth:]]
            if inner and stage.result not in _NOT_PASSED:
                # Most have no step, and so no log.
                yield stage._replace(log_path=None)
            elif stage.result not in inner or self._has_failed_itself(stage):
                yield stage

    def _has_failed_itself(self, stage: Stage) -> bool:
        reply = self._client.get(stage.steps_path, allow=_REFUSED)
        if not reply.ok:
            # With a log of its own it may have, and a failure too many is safer than one too few.
            log = self._client.get(str(stage.log_path), allow=_REFUSED, max_bytes=100)
            return log.ok and log.text().strip() not in ("", NO_LOG)
        found = reply.json()
        steps = found if isinstance(found, list) else found.get("data", {}).get("steps", ())
        return any(str(step.get("result") or step.get("state")).upper() in _NOT_PASSED for step in steps)

    def _from_graph_view(self, name: str, job: Item, number: int) -> list[Stage] | None:
        path = f"{job.path}/{number}/{name}"
        tree = self._client.json(f"{path}/tree", shape="data", allow=_REFUSED)
        return list(_flattened(tree["data"].get("stages") or (), (), path)) if tree else None

    def _from_blue_ocean(self, job: Item, number: int) -> list[Stage] | None:
        folders = job.names[:-1] if job.is_branch else job.names
        last = quote(job.names[-1], safe="")
        path = "".join(f"/pipelines/{quote(name, safe='')}" for name in folders)
        path = f"/blue/rest/organizations/jenkins{path}{f'/branches/{last}' * job.is_branch}/runs/{number}/nodes"
        page = f"/blue/organizations/jenkins/{quote('/'.join(folders), safe='')}/detail/{last}/{number}/pipeline"
        nodes = self._client.json(f"{path}/", _ALL_NODES, shape=list, allow=_REFUSED)
        if nodes is None:
            return None
        names = _names_in_blue_ocean(nodes)
        return [
            Stage(
                node["id"],
                names[node["id"]],
                node.get("result") or "NOT_BUILT",
                dates.parse_optional_time(node.get("startTime")),
                node.get("durationInMillis"),
                None,
                f"{path}/{node['id']}/log/?start=0",
                f"{path}/{node['id']}/steps/?limit={_ALL_NODES['limit']}",
                f"{page}/{node['id']}",
            )
            for node in nodes
        ]


def _flattened(stages: Sequence[Row], outer: tuple[str, ...], path: str) -> Iterator[Stage]:
    # A pipeline without stages gets one that stands for all of it.
    for stage in (stage for stage in stages if stage.get("children") or not stage.get("placeholder")):
        names = (*outer, stage["name"])
        # Earlier versions give words, such as "Took 2 min".
        start, duration = (
            value if isinstance(value, int) else None
            for value in (stage.get("startTimeMillis"), stage.get("totalDurationMillis"))
        )
        yield Stage(
            str(stage["id"]),
            names,
            stage["state"].upper(),
            datetime.fromtimestamp(start / 1000, UTC) if start else None,
            duration,
            stage.get("agent"),
            f"{path}/log?nodeId={stage['id']}",
            f"{path}/steps?nodeId={stage['id']}",
            f"{path}/?selected-node={stage['id']}",
        )
        yield from _flattened(stage.get("children") or (), names, path)


def _names_in_blue_ocean(nodes: Sequence[Row]) -> dict[str, tuple[str, ...]]:
    """A node's `firstParent` is the one around it or, for a stage that follows a stage, the one before it."""
    by_id = {node["id"]: node for node in nodes}
    names: dict[str, tuple[str, ...]] = {}
    for node in sorted(nodes, key=lambda node: int(node["id"])):
        parent = by_id.get(node.get("firstParent"), {})
        outer = names.get(parent.get("id", ""), ())
        is_inside = "PARALLEL" in (node.get("type"), parent.get("type"))
        names[node["id"]] = (*(outer if is_inside else outer[:-1]), node["displayName"])
    return names
