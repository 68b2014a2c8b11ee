"""Recognises the addresses that people copy from their browser. Each stands for its whole project."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from mining.errors import UsageError
from mining.progress import Progress
from mining.sources.settings import SourceSettings, SourceType


class _Address(NamedTuple):
    scheme: str
    host: str
    path: str
    query: str

    def base(self, prefix: str = "") -> str:
        return f"{self.scheme}://{self.host}{prefix}"

    def parameter(self, name: str) -> str | None:
        return next(iter(parse_qs(self.query).get(name, ())), None)


class _Place(NamedTuple):
    # The first is always pulled. The second needs a token.
    types: tuple[SourceType, ...]
    url: str
    project: str | None


def sources_at(target: str, configured: Sequence[SourceSettings], progress: Progress) -> list[SourceSettings]:
    """A configured source of the same project is used as it is. One on the same service supplies the token."""
    address = _parsed(target)
    shown = address.base(address.path)
    place = next(filter(None, (read(address) for read in _READERS)), None)
    if place is None:
        raise UsageError(
            f"{shown} is not the address of a project on GitHub, GitLab, Buildkite, Jenkins, Jira, Bugzilla, Flyspray, "
            "Discourse or lists.apache.org. Add it as a source to the file that `failmine init` writes, or download it"
        )
    try:
        first, *others = (_source(kind, place, configured) for kind in place.types)
    except ValueError as error:
        raise UsageError(f"{shown}: {error}") from None
    usable = [source for source in others if source in configured or os.environ.get(source.token_variable or "")]
    for source in others:
        if source not in usable:
            how = f"set {source.token_variable} to" if source.token_variable else "configure the source with"
            progress.notice(f"To pull CI jobs and their logs as well, {how} a token with {source.service.scope}")
    return [first, *usable]


def _parsed(target: str) -> _Address:
    url = re.sub(r"^(?:ssh://)?git@([\w.-]+)[:/]", r"https://\1/", target.strip())
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
    except ValueError:
        raise UsageError("that URL's host is not valid") from None
    if "@" in parts.netloc:
        raise UsageError("a URL must hold no password or token; put the token in a variable, as `token_env` names it")
    if parts.scheme not in ("http", "https"):
        raise UsageError(f"cannot pull from {parts.scheme}://; copy the files to a folder, and pull that")
    return _Address(parts.scheme, parts.netloc.lower(), parts.path.rstrip("/"), parts.query)


def _source(kind: SourceType, place: _Place, configured: Sequence[SourceSettings]) -> SourceSettings:
    where = "/".join(filter(None, [place.url.partition("://")[2].removeprefix("api."), place.project]))
    source = SourceSettings(name=f"{kind}:{where}", type=kind, url=place.url, project=place.project)
    service = kind.partition("_")[0]
    relatives = [other for other in configured if other.base_url == source.base_url and other.type.startswith(service)]
    for other in relatives:
        if other.type == kind and (other.project or "").lower() == (place.project or "").lower():
            return other
    if relatives:
        return replace(
            source, **{key: getattr(relatives[0], key) for key in ("token_env", "user", "app_id", "ca_file")}
        )
    # GitHub's own command line reads this one first.
    if source.token_variable == "GITHUB_TOKEN" and os.environ.get("GH_TOKEN"):
        return replace(source, token_env="GH_TOKEN")
    return source


def _github(address: _Address) -> _Place | None:
    host = address.host.removeprefix("www.")
    path = address.path.removeprefix("/repos") if host == "api.github.com" else address.path
    found = re.fullmatch(r"/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/(\w+).*)?", path)
    if not found or not (host.startswith(("github.", "api.github.")) or host.endswith(".ghe.com")):
        return None
    is_cloud = host.endswith(("github.com", ".ghe.com"))
    url = f"https://api.{host.removeprefix('api.')}" if is_cloud else address.base("/api/v3")
    return _Place(_halves(found[2], "github_issues", "github_actions"), url, found[1])


def _gitlab(address: _Address) -> _Place | None:
    path, separator, page = address.path.partition("/-/")
    project = path.removeprefix("/groups/").removesuffix(".git").strip("/")
    if not project or not (separator or "gitlab" in address.host):
        return None
    url = address.base().replace("://www.gitlab.com", "://gitlab.com")
    return _Place(_halves(page.partition("/")[0], "gitlab_issues", "gitlab_ci"), url, project)


def _halves(page: str | None, issues: SourceType, ci: SourceType) -> tuple[SourceType, ...]:
    if page in ("issues", "work_items"):
        return (issues,)
    return (ci,) if page in ("actions", "pipelines", "jobs") else (issues, ci)


def _buildkite(address: _Address) -> _Place | None:
    found = re.match(r"/([\w.-]+/[\w.-]+)", address.path)
    is_buildkite = address.host.removeprefix("www.") == "buildkite.com"
    return _Place(("buildkite",), "https://api.buildkite.com", found[1]) if found and is_buildkite else None


def _jenkins(address: _Address) -> _Place | None:
    if found := re.match(r"(.*?)/blue/organizations/\w+/([^/]+)(?:/detail/([^/]+))?", address.path):
        project, branch = unquote(found[2]), unquote(found[3] or "")
        # A job without branches repeats its own name in the branch's place.
        is_branch = branch not in ("", project.rpartition("/")[2])
        project += f"/{branch.replace('/', '%2F')}" if is_branch else ""
        return _Place(("jenkins",), address.base(found[1]), project)
    if found := re.match(r"(.*?)((?:(?:/view/[^/]+)*/job/[^/]+)+)", address.path):
        names = [unquote(name).replace("/", "%2F") for name in re.findall(r"/job/([^/]+)", found[2])]
        return _Place(("jenkins",), address.base(found[1]), "/".join(names))
    return None


def _mail(address: _Address) -> _Place | None:
    found = re.match(r"[\w.+-]+@[\w.-]+", unquote(address.query))
    is_list = address.path in ("/list", "/list.html")
    return _Place(("apache_mail",), address.base(), found[0]) if found and is_list else None


def _jira(address: _Address) -> _Place | None:
    found = re.match(r"(.*?)/(?:browse|projects)/([A-Z][A-Z0-9_]+)(?:-\d+|/|$)", address.path)
    if not found:
        return None
    return _Place(("jira",), address.base("" if address.host.endswith(".atlassian.net") else found[1]), found[2])


def _bugzilla(address: _Address) -> _Place | None:
    found = re.fullmatch(r"(.*)/(?:buglist|describecomponents|enter_bug|show_bug)\.cgi", address.path)
    if found and not address.parameter("product"):
        raise UsageError(f"that address names no product; write {address.base(found[1])}/buglist.cgi?product=NAME")
    return _Place(("bugzilla",), address.base(found[1]), address.parameter("product")) if found else None


def _flyspray(address: _Address) -> _Place | None:
    project = address.parameter("project")
    prefix, is_task = re.subn(r"/task/\d+.*", "", address.path)
    if is_task or (project or "").isdigit() or address.parameter("task_id") or address.host == "bugs.archlinux.org":
        return _Place(("flyspray",), address.base(prefix.removesuffix("/index.php")), project)
    return None


def _discourse(address: _Address) -> _Place | None:
    if found := re.fullmatch(r"(.*?)/c/(.+?)(?:/l/\w+)?", address.path):
        return _Place(("discourse",), address.base(found[1]), unquote(found[2]))
    if found := re.fullmatch(r"(.*?)/(?:latest|categories|t/[^/]+/\d+.*)", address.path):
        return _Place(("discourse",), address.base(found[1]), None)
    is_forum = re.match(r"(?:[\w-]*discuss|discourse|forums?|community)\.", address.host)
    return _Place(("discourse",), address.base(), None) if is_forum else None


# Known hosts come first: a repository may well be called "job" or "browse".
_READERS: tuple[Callable[[_Address], _Place | None], ...] = (
    _github,
    _buildkite,
    _gitlab,
    _jenkins,
    _mail,
    _jira,
    _bugzilla,
    _flyspray,
    _discourse,
)
