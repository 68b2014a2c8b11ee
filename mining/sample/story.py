"""The sample's plan, as `data/story.toml` and `data/threads.toml` give it, and the tools that fill in its templates."""

import random
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mining.assets import PACKAGE, knowledge

PROJECT = "example/loom"


@dataclass(frozen=True, kw_only=True)
class Job:
    key: str
    name: str
    runner_labels: list[str]
    runners: list[str]
    minutes: int
    # What the templates know about the machine.
    machine: dict[str, str]
    # Each driver's version, and when it was installed.
    drivers: dict[str, datetime] = field(default_factory=dict)

    def driver_at(self, moment: datetime) -> str | None:
        return max(
            (v for v, since in self.drivers.items() if since <= moment), key=self.drivers.__getitem__, default=None
        )


@dataclass(frozen=True, kw_only=True)
class Fault:
    key: str
    jobs: list[str]
    # Each has `start` and `rate`, and lasts until the next starts.
    periods: list[dict[str, Any]]
    runner: str | None = None
    is_in_pull_requests_only: bool = False
    is_retried: bool = False
    # The job passes all the same.
    is_survived: bool = False

    def rate_at(self, moment: datetime) -> float:
        return float(next((period["rate"] for period in reversed(self.periods) if period["start"] <= moment), 0))


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    """One whose outcome is planned, beside those that come every day."""

    number: int
    at: datetime
    # Its base is the trunk's last commit before this.
    branched_at: datetime
    # The fault that strikes a job for certain, by the job's key.
    faults: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Story:
    start: datetime
    end: datetime
    commits_a_day: int
    pull_requests_a_day: int
    logs_expire_before: datetime
    jobs: list[Job]
    faults: list[Fault]
    pull_requests: list[PullRequest]


def load_story() -> Story:
    story = knowledge("sample/data/story.toml")
    jobs = [Job(key=key, **job) for key, job in story.pop("jobs").items()]
    faults = [Fault(key=key, **fault) for key, fault in story.pop("faults").items()]
    pull_requests = [PullRequest(**planned) for planned in story.pop("pull_requests")]
    return Story(jobs=jobs, faults=faults, pull_requests=pull_requests, **story)


class Dice:
    """Chance that depends only on what it is about, so that a change to one part of the story leaves the rest alone."""

    def __init__(self, *subject: object) -> None:
        # `random()` is the one method whose results Python promises not to change.
        self.fraction = random.Random("/".join(map(str, subject))).random

    def number(self, lowest: int, highest: int) -> int:
        return lowest + int(self.fraction() * (highest - lowest + 1))

    def pick(self, *choices: str) -> str:
        return choices[self.number(0, len(choices) - 1)]

    def hex(self, digits: int) -> str:
        return "".join(f"{self.number(0, 15):x}" for _ in range(digits))


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(PACKAGE / "sample" / "data")
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, auto_reload=False)


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.jinja").render(values).strip("\n")
