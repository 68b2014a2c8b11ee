"""Finds missing or damaged files and rows that do not fit together, and says what to do about each."""

from collections.abc import Iterator
from dataclasses import dataclass

from mining.config import Config
from mining.errors import LakeError
from mining.lake import bookmarks, schema
from mining.lake.lake import Lake
from mining.lake.log import DataFile
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.spec import TableSpec
from mining.lake.table import Table
from mining.pipeline.upgrade.steps import upgrade
from mining.progress import Progress
from mining.warehouse import derived
from mining.warehouse.database import reading

_REPAIR = "`failmine verify --repair`"
_PULL_AGAIN = "pull that period again (`failmine pull --since DATE`) and run `failmine mine`"
_MINE_AGAIN = "run `failmine mine --all`"
# What brings a table's rows back, once the lake has given up the file.
_RECOVERY = {
    "documents": _PULL_AGAIN,
    "texts": _PULL_AGAIN,
    "pulls": "run `failmine pull`, which may fetch a period twice",
    "members": "run `failmine mine`; some families may get new ids",
    "split_failures": "run `failmine mine`",
    "mentions": "run `failmine mine`",
    "overrides": "run `failmine mine`; ids that outlived a change of rules are lost",
    "corrections": "make the lost corrections again",
    "marks": "expect that the last summary may be sent twice",
}
# Statements whose every row is a fault.
_ROW_CHECKS = (
    ("verify/lost_texts", "documents have lost their text", f"Run {_REPAIR}, then {_PULL_AGAIN}"),
    ("verify/lost_documents", "failures have lost their document", f"To bring those back, {_PULL_AGAIN}"),
    ("verify/lost_signatures", "failures have lost their signature", f"To bring those back, {_MINE_AGAIN}"),
    ("verify/several_primaries", "documents have more than one primary failure", f"To mend them, {_MINE_AGAIN}"),
)
_ONLY_FAILMINE = "Only failmine may write to a lake; restore the table from a backup"


@dataclass(frozen=True)
class Problem:
    what: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.what}. {self.remedy}."


def verify(config: Config, *, deep: bool = True, progress: Progress | None = None) -> list[Problem]:
    """With `deep`, reads every page of every file against its checksum; without, checks only that files are whole."""
    progress = progress or Progress()
    # An upgrade stops at a damaged file, so the files are checked before it.
    lake = Lake.open(config.location, of_any_format=True)
    progress.begin("Checking tables", len(schema.TABLES))
    problems: list[Problem] = []
    for spec in schema.TABLES:
        problems += _table_problems(lake[spec], deep)
        progress.advance()
    problems += [
        Problem(f"{place} is damaged", f"Run {_REPAIR}; nothing is lost")
        for place in derived.damaged_builds(lake.location)
    ]
    if problems:
        return problems
    upgrade(config)
    return list(_row_problems(lake))


def repair(config: Config) -> list[str]:
    """Give up the files that cannot be read, so that the rest of the lake works again. Says what is left to do."""
    lake = Lake.open(config.location, of_any_format=True)
    steps = []
    for spec in schema.TABLES:
        if damaged := [file for file, _ in _damaged_files(lake[spec], deep=True)]:
            _give_up(lake[spec], damaged)
            steps.append(f"Gave up {sum(file.rows for file in damaged):,} rows of {spec.name}: {_recovery(spec)}.")
    upgrade(config)
    bookmarks.forget(lake, bookmarks.MINED)
    for place in list(derived.damaged_builds(lake.location)):
        derived.delete(place)
    with reading(lake) as database:
        lost = database.arrow("verify/lost_texts")["text_id"].to_pylist()
    # Their failures stay. The hash no longer matches the source's, so the next pull of them stores the text again.
    changes = {"text_dropped": True, "log_status": "missing", "content_hash": "text lost"}
    lake[DOCUMENTS].update("text_id", lost, changes)
    if lost:
        steps.append(f"Marked the text of {len(lost):,} documents as missing; their failures stay.")
    return steps


def _table_problems(table: Table, deep: bool) -> list[Problem]:
    restore_log = f"Restore {table.location / '_delta_log'} from a backup"
    try:
        if table.snapshot().delta is None and any(info.is_file for info in table.location.listing()):
            return [Problem(f"{table.location} has files but no log", restore_log)]
        damaged = list(_damaged_files(table, deep))
    except LakeError as error:
        return [Problem(str(error), f"If the storage itself is well: {restore_log}")]
    remedy = f"Restore it from a backup; or run {_REPAIR}, then {_recovery(table.spec)}"
    return [Problem(f"{table.location / file.name} {fault}", remedy) for file, fault in damaged]


def _damaged_files(table: Table, deep: bool) -> Iterator[tuple[DataFile, str]]:
    files = table.snapshot().files
    sizes = {info.base_name: info.size for info in table.location.listing()}
    for file in files:
        if file.name not in sizes:
            yield file, "is missing"
        elif sizes[file.name] != file.size:
            yield file, f"has {sizes[file.name]:,} bytes, not {file.size:,}"
        elif deep and not table.files.is_intact(file):
            yield file, "is damaged"


def _row_problems(lake: Lake) -> Iterator[Problem]:
    with reading(lake, schema.TABLES) as database:
        for statement, what, remedy in _ROW_CHECKS:
            if count := len(database.relation(statement)):
                yield Problem(f"{count:,} {what}", remedy)
        for spec in schema.TABLES:
            database.define([table := f"stored.{spec.name}"])
            keys = database.connection.sql(f"from {table}").aggregate("count(*) as copies", ", ".join(spec.key))
            if count := len(keys.filter("copies > 1")):
                yield Problem(f"{count:,} keys of {spec.name} are repeated", _ONLY_FAILMINE)


def _give_up(table: Table, damaged: list[DataFile]) -> None:
    table.transact(lambda snapshot: ((), [file for file in damaged if file in snapshot.files]))


def _recovery(spec: TableSpec) -> str:
    return _RECOVERY.get(spec.name, _MINE_AGAIN)
