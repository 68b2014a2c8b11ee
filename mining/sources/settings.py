"""The keys of one `[[sources]]` entry, and what differs between the types of source."""

import re
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from mining.digests import digest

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
class Service:
    """What is known of a type of source without importing its connector."""

    name: str
    # "module:class", inside mining.sources.
    connector: str
    # What `project` holds, and a pattern for it. With no pattern it is optional.
    project: str
    project_pattern: str | None = r".+"
    url: str | None = None
    # Read when `token_env` is not given, and then only for the default `url`.
    token_env: str | None = None
    # What a token must allow.
    scope: str = "read access"
    is_ci: bool = False
    # How far back the first pull goes when there is no `since`. None is everything.
    recent_days: int | None = 30
    # Whether the service can list a span of time, so that a pull can be split into windows.
    splits: bool = True


_PAIR = r"[\w.-]+/[\w.-]+"
_GITHUB = "https://api.github.com"
_GITLAB = "https://gitlab.com"
_BUILDKITE = "https://api.buildkite.com"
_APIS_OF_SITES = {"https://github.com": _GITHUB, "https://buildkite.com": _BUILDKITE, f"{_BUILDKITE}/v2": _BUILDKITE}

SERVICES: dict[SourceType, Service] = {
    "apache_mail": Service(
        name="Pony Mail",
        connector="mail.archive:ApacheMailSource",
        project="a list's address, such as dev@mxnet.apache.org",
        project_pattern=r"[^@\s]+@[^@\s]+",
        url="https://lists.apache.org",
        splits=False,
    ),
    "bugzilla": Service(name="Bugzilla", connector="trackers.bugzilla:BugzillaSource", project="a product's name"),
    "buildkite": Service(
        name="Buildkite",
        connector="buildkite:BuildkiteSource",
        project="ORGANIZATION/PIPELINE",
        project_pattern=_PAIR,
        url=_BUILDKITE,
        token_env="BUILDKITE_API_TOKEN",
        scope="the scopes read_builds, read_build_logs and read_artifacts",
        is_ci=True,
        recent_days=7,
    ),
    "discourse": Service(
        name="Discourse",
        connector="trackers.discourse:DiscourseSource",
        project="a category",
        project_pattern=None,
        splits=False,
    ),
    "files": Service(
        name="Files",
        connector="files.source:FilesSource",
        project="a label",
        project_pattern=None,
        recent_days=None,
        splits=False,
    ),
    "flyspray": Service(
        name="Flyspray",
        connector="trackers.flyspray:FlyspraySource",
        project="a project's id",
        project_pattern=None,
        recent_days=None,
        splits=False,
    ),
    "github_actions": Service(
        name="GitHub",
        connector="github.actions:GitHubActionsSource",
        project="OWNER/REPO",
        project_pattern=_PAIR,
        url=_GITHUB,
        token_env="GITHUB_TOKEN",
        scope="the permissions Actions: read and Pull requests: read (a classic token: repo)",
        is_ci=True,
        recent_days=7,
    ),
    "github_issues": Service(
        name="GitHub",
        connector="github.issues:GitHubIssuesSource",
        project="OWNER/REPO",
        project_pattern=_PAIR,
        url=_GITHUB,
        token_env="GITHUB_TOKEN",
        scope="the permission Issues: read (a classic token: repo)",
    ),
    "gitlab_ci": Service(
        name="GitLab",
        connector="gitlab.ci:GitLabCiSource",
        project="the path of a project or group",
        url=_GITLAB,
        token_env="GITLAB_TOKEN",
        scope="the scope read_api",
        is_ci=True,
        recent_days=7,
    ),
    "gitlab_issues": Service(
        name="GitLab",
        connector="gitlab.issues:GitLabIssuesSource",
        project="the path of a project or group",
        url=_GITLAB,
        token_env="GITLAB_TOKEN",
        scope="the scope read_api",
    ),
    "jenkins": Service(
        name="Jenkins",
        connector="jenkins.source:JenkinsSource",
        project="the path of a job or folder",
        scope="the permissions Overall/Read and Job/Read, and set `user`",
        is_ci=True,
        recent_days=7,
        splits=False,
    ),
    "jira": Service(
        name="Jira",
        connector="trackers.jira:JiraSource",
        project="a project's key",
        scope="the permission Browse Projects",
    ),
}

_CI_KEYS = ("workflows", "jobs", "branches", "passing_logs", "test_reports")
_FILES_KEYS = ("encoding", "complete")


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
    # A GitHub App's id or client id. The variable in `token_env` then holds its private key.
    app_id: str | int | None = None
    since: datetime | None = None
    # Shell patterns. One that starts with "!" leaves out what it matches.
    workflows: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    # Each job gets one passing log a day, and this share of its passes besides. With 0 it gets none.
    passing_logs: float | None = None
    # Shell patterns for the artifacts that hold JUnit XML. None is the usual names.
    test_reports: tuple[str, ...] | None = None
    parallel_downloads: int = 8
    timeout_s: float = 60.0
    max_wait_s: float = 900.0
    ca_file: Path | None = None
    # The name of the files' text encoding, as Python spells it. None is the default of `text.decoding`.
    encoding: str | None = None
    # Whether the files hold every job that ran, passing ones too, so that rates can be computed.
    complete: bool = False

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("name is empty")
        self._check_place()
        self._check_project()
        self._check_options()

    @property
    def service(self) -> Service:
        return SERVICES[self.type]

    @property
    def base_url(self) -> str:
        """The service's address, with no slash at the end. Empty for files."""
        url = (self.url or self.service.url or "").rstrip("/")
        return _APIS_OF_SITES.get(url, url)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.lower()

    @property
    def token_variable(self) -> str | None:
        """The environment variable that holds the token."""
        return self.token_env or (self.service.token_env if self.base_url == self.service.url else None)

    @property
    def cursor_key(self) -> str:
        """Changes with whatever changes which documents a pull gives."""
        filters = [repr(sorted(patterns)) for patterns in (self.workflows, self.jobs, self.branches)]
        # Left out when unset, so that a source keeps the cursor that it had before these keys existed.
        reading = [f"{key}={getattr(self, key)}" for key in _FILES_KEYS if getattr(self, key)]
        return digest(self.type, self.base_url, self.project or "", str(self.path or ""), *filters, *reading)

    def _check_place(self) -> None:
        if self.type == "files":
            if self.path is None or self.url:
                raise ValueError("a files source takes path, and no url")
            return
        if self.path is not None:
            raise ValueError(f"a {self.type} source takes url, not path; for saved copies use a files source")
        if not self.base_url:
            raise ValueError(f"a {self.type} source needs url, the address of the service")
        parts = urlsplit(self.base_url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("url must start with https:// or http://")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("url must hold no password, ? or #; name the token's variable in token_env")

    def _check_project(self) -> None:
        pattern = self.service.project_pattern
        if pattern and not re.fullmatch(pattern, self.project or ""):
            raise ValueError(f"the project of a {self.type} source must be {self.service.project}")

    def _check_options(self) -> None:
        if self.token_env is not None and not _is_variable_name(self.token_env):
            raise ValueError("token_env must be the name of an environment variable, never the token itself")
        if self.app_id is not None and not (self.type.startswith("github") and self.token_env):
            raise ValueError(
                "app_id is for GitHub sources, with token_env naming the variable that holds the App's key"
            )
        for entry in fields(self):
            if getattr(self, entry.name) == entry.default:
                continue
            if entry.name in _CI_KEYS and not self.service.is_ci:
                raise ValueError(f"{entry.name} is for CI sources, and {self.type} is not one")
            if entry.name in _FILES_KEYS and self.type != "files":
                raise ValueError(f"{entry.name} is for files sources, and {self.type} is not one")
        if self.encoding is not None and not _is_text_encoding(self.encoding):
            raise ValueError(f'encoding must name a text encoding, such as "cp1252" or "utf-16", not "{self.encoding}"')
        if not 0 <= (self.passing_logs or 0) <= 1:
            raise ValueError(f"passing_logs is a share from 0 to 1, not {self.passing_logs}")
        if not 1 <= self.parallel_downloads <= 64:
            raise ValueError(f"parallel_downloads must be from 1 to 64, not {self.parallel_downloads}")
        if not (0 < self.timeout_s <= 86_400 and self.max_wait_s >= 0):
            raise ValueError("timeout_s must be above 0 and at most a day, and max_wait_s at least 0")


def _is_variable_name(text: str) -> bool:
    looks_like_token = re.match(r"(?:gh[pousr]|github_pat|bk[a-z]{2})_\w{20}|[0-9a-f]{32}", text)
    return bool(re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII)) and not looks_like_token


def _is_text_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True
