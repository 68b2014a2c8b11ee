"""Reads the lessons among the corrections."""

from collections import defaultdict

from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.pipeline.curate.overrides import read_corrections
from mining.records import Lesson
from mining.warehouse.database import reading


def lessons_in_force(lake: Lake) -> dict[str, tuple[Lesson, ...]]:
    """By project, oldest first."""
    found: dict[str, tuple[Lesson, ...]] = defaultdict(tuple)
    for correction in read_corrections(lake):
        if correction.lesson and not correction.undone_at:
            found[correction.lesson.project] += (correction.lesson,)
    return dict(found)


def lessons_for(lake: Lake, project: str | None) -> tuple[Lesson, ...] | None:
    """Those for a log that is not in the lake. None if they depend on its project, which nobody has named."""
    taught = lessons_in_force(lake)
    if not (taught or project):
        return ()
    if project in taught:
        return taught[project]
    with reading(lake) as database:
        projects = [name for (name,) in database.execute("select distinct project from stored.documents").fetchall()]
    meant = [name for name in projects if not project or name.casefold() == project.casefold()]
    if project and not meant:
        raise UsageError(f"the lake has no project {project!r}; it has {', '.join(sorted(projects)[:8]) or 'none'}")
    return taught.get(meant[0], ()) if len(meant) == 1 else None


def lessons_to_match(lake: Lake, project: str | None) -> tuple[Lesson, ...]:
    """A log of no known project may be of any, so it is searched for every project's causes. No noise is assumed."""
    if (own := lessons_for(lake, project)) is not None:
        return own
    return tuple(each for taught in lessons_in_force(lake).values() for each in taught if not each.is_noise)
