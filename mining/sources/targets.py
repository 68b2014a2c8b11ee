"""Turns what a user names on the command line into sources."""

import re
from collections.abc import Sequence
from pathlib import Path

from mining.errors import UsageError
from mining.progress import Progress
from mining.sources.settings import SourceSettings
from mining.sources.urls import sources_at

LOCAL_PROJECT = "local"
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|git@[\w.-]+:|(?:www\.)?(?:github|gitlab|buildkite)\.com/", re.IGNORECASE)


def sources_for(
    targets: Sequence[str], configured: Sequence[SourceSettings], progress: Progress
) -> list[SourceSettings]:
    """A target is a configured source's name, a path or a service's URL. No targets means every configured source."""
    if not targets and not configured:
        raise UsageError(
            "nothing to pull: name a file, folder or URL, as in `failmine run https://github.com/OWNER/REPO`, "
            "or run `failmine init` and add sources to failmine.toml"
        )
    found = [source for target in targets for source in _sources(target, configured, progress)]
    return list({source.name: source for source in found or configured}.values())


def _sources(target: str, configured: Sequence[SourceSettings], progress: Progress) -> list[SourceSettings]:
    if named := [source for source in configured if source.name == target]:
        return named
    if _URL.match(target) and not Path(target).exists():
        return sources_at(target, configured, progress)
    path = Path(target).expanduser()
    if not target or not path.exists():
        names = f", and no source has that name ({', '.join(s.name for s in configured)})" if configured else ""
        raise UsageError(f"there is no file or folder {target or repr(target)}{names}")
    path = path.resolve()
    same = [source for source in configured if source.path and source.path.resolve() == path]
    return same or [SourceSettings(name=str(path), type="files", project=LOCAL_PROJECT, path=path)]
