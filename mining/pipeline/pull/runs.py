"""Pulls single runs, outside any window: those that a person asks about, and those that reports link."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from mining import dates
from mining.config import Config
from mining.errors import SourceError
from mining.lake.lake import Lake
from mining.pipeline.pull.record import Puller, PullRecord, PullSummary, SourcePull
from mining.progress import Progress
from mining.sources.base import Context, Pulled, Source
from mining.sources.budget import Budget
from mining.sources.registry import connector_for
from mining.sources.settings import SourceSettings
from mining.warehouse.database import reading

if TYPE_CHECKING:
    from mining.sources.ci.source import CiSource

# For each source and pull. The rest wait for the next.
_MOST_LINKS_FOLLOWED = 100
_QUIET = Progress()


def pull_runs(
    config: Config,
    *,
    run: str | None = None,
    pull_request: int | None = None,
    commit: str | None = None,
    project: str | None = None,
    progress: Progress = _QUIET,
) -> PullSummary:
    """Pull one run, or the runs of a commit or of a pull request's latest commit, from each configured CI source.

    Give one of the three. No cursor moves, and a source that does not know the run gives nothing.
    """
    from mining.sources.ci.builds import Selection

    def selected(connector: Source) -> Iterator[Pulled]:
        return cast("CiSource", connector).pull_selected(Selection(run=run, commit=commit, pull_request=pull_request))

    sources = [source for source in config.sources if source.service.is_ci and _may_hold(source, project)]
    if not sources or not (run or pull_request or commit):
        return PullSummary(())
    lake = Lake.open_or_create(config.location)
    puller = Puller(lake, config, progress, Budget())
    return PullSummary(tuple(_record(puller, source).run(selected) for source in sources))


def follow_links(config: Config, *, sharers: int = 1) -> PullSummary:
    """Pull the jobs that stored reports link, where a configured CI source has them."""
    lake = Lake.open_or_create(config.location)
    puller = Puller(lake, config, _QUIET, Budget(sharers))
    return PullSummary(tuple(follow_links_with(puller, config.sources)))


def follow_links_with(puller: Puller, sources: Sequence[SourceSettings]) -> Iterator[SourcePull]:
    """Only a source's own service is asked, whatever host a report names. Each link is looked up once."""
    services = list({source.name: source for source in sources if source.service.is_ci}.values())
    if not services:
        return
    with reading(puller.lake) as database:
        links = [row["link"] for row in database.rows("pulls/unfollowed_links")]
    for source in services if links else ():
        if own := _own_links(source, links):
            with reading(puller.lake) as database:
                held = {row["link"] for row in database.rows("pulls/held_links", links=own)}
            wanted = [link for link in own if link not in held][:_MOST_LINKS_FOLLOWED]
            record = _record(puller, source)
            record.row["followed"] = sorted(held)
            result = record.run(partial(_linked, wanted, record))
            if result.outcome == "done":
                yield result
            else:
                puller.progress.notice(f"{source.name}: cannot fetch the jobs that reports link: {result.error}")


def _own_links(source: SourceSettings, links: Sequence[str]) -> list[str]:
    try:
        service = cast("CiSource", connector_for(source, Context()))
    except SourceError:
        # Its own pull says what is wrong with its token.
        return []
    return list(filter(service.linked, links))


def _linked(links: Sequence[str], record: PullRecord, connector: Source) -> Iterator[Pulled]:
    service = cast("CiSource", connector)
    builds = {build.key: build for build in map(service.linked, links) if build}
    yield from service.pull_builds(builds.values(), frozenset(links))
    record.row["followed"] += links


def _record(puller: Puller, source: SourceSettings) -> PullRecord:
    columns = {"started_at": dates.now(), "purpose": "request", "moves_cursor": False, "catches_up": False}
    return PullRecord(puller, source, columns)


def _may_hold(source: SourceSettings, project: str | None) -> bool:
    """A GitLab source may be a group above the project, and a Jenkins source a folder below it."""
    own, wanted = (f"{(name or '').strip('/').lower()}/".lstrip("/") for name in (source.project, project))
    return own.startswith(wanted) or wanted.startswith(own)
