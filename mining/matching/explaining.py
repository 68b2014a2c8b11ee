"""Diagnoses one text that someone asks about. It needs no lake, but takes the lessons of one that is there."""

import os

from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.errors import FailmineError
from mining.lake.lake import Lake, NoLakeError
from mining.lake.schema import FORMAT_VERSION
from mining.matching.pasted import pasted_document
from mining.progress import Progress
from mining.records import Diagnosis, Lesson


def explained(
    config: Config, log: str | os.PathLike[str], project: str | None, progress: Progress, *, needs_lake: bool
) -> Diagnosis:
    document = pasted_document(log, config.limits, progress)
    lessons: tuple[Lesson, ...] | None = ()
    try:
        lessons = _lessons(config, project)
    except (FailmineError, OSError) as error:
        if needs_lake:
            raise
        if not isinstance(error, NoLakeError):
            progress.notice(f"no lessons were applied: {error}")
    if lessons is None:
        progress.notice("no lessons were applied: the lake has several projects, so name the log's with --project")
    return diagnose(document, config.rules, config.limits, lessons=lessons or ())


def _lessons(config: Config, project: str | None) -> tuple[Lesson, ...] | None:
    lake = Lake.open(config.location, of_any_format=True)
    if lake.format_reached < FORMAT_VERSION:
        return ()
    # Imported here because the lake's libraries are slow to load, and there may be no lake.
    from mining.analytics.lessons import lessons_for
    from mining.warehouse.database import reading

    with reading(lake) as database:
        return lessons_for(database, project)
