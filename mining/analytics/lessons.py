"""Reads the lessons among the corrections."""

from collections import defaultdict

from mining.errors import UsageError
from mining.lake.schema.corrections import CORRECTIONS
from mining.records import Lesson
from mining.warehouse.database import Database

_PROJECTS_SHOWN = 8


def lessons_in_force(database: Database) -> dict[str, tuple[Lesson, ...]]:
    """By project, oldest first."""
    found: dict[str, tuple[Lesson, ...]] = defaultdict(tuple)
    for row in database.rows("lessons/in_force") if database.snapshot(CORRECTIONS).files else ():
        lesson = Lesson.from_row(row)
        found[lesson.project] += (lesson,)
    return dict(found)


def lessons_for(database: Database, project: str | None) -> tuple[Lesson, ...] | None:
    """Those for a log that is not in the lake. None if they depend on its project, which nobody has named."""
    taught = lessons_in_force(database)
    if project in taught or not (taught or project):
        return taught.get(project or "", ())
    projects = [row["project"] for row in database.rows("lessons/projects")]
    meant = [name for name in projects if not project or name.casefold() == project.casefold()]
    if project and not meant:
        raise UsageError(
            f"the lake has no project {project!r}; it has {', '.join(projects[:_PROJECTS_SHOWN]) or 'none'}"
        )
    return taught.get(meant[0], ()) if len(meant) == 1 else None


def lessons_to_match(database: Database, project: str | None) -> tuple[Lesson, ...]:
    """A log of no known project may be of any, so it is searched for every project's causes. No noise is assumed."""
    if (own := lessons_for(database, project)) is not None:
        return own
    return tuple(each for taught in lessons_in_force(database).values() for each in taught if not each.is_noise)
