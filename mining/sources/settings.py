"""The keys of one `[[sources]]` entry."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

SourceType = Literal[
    "apache_mail",
    "bugzilla",
    "buildkite",
    "discourse",
    "files",
    "flyspray",
    "github_actions",
    "github_issues",
    "gitlab_ci",
    "gitlab_issues",
    "jenkins",
    "jira",
]


@dataclass(frozen=True, kw_only=True)
class SourceSettings:
    """`__post_init__` raises ValueError for a combination of keys that cannot work."""

    name: str
    type: SourceType
    project: str | None = None
    url: str | None = None
    path: Path | None = None
    token_env: str | None = None
    user: str | None = None
    since: datetime | None = None
