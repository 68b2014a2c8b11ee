"""Finds the import format's keys in a row, which may come from another system's export."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from mining import dates
from mining.digests import digest
from mining.sources.files.fields import READERS
from mining.sources.files.not_logs import is_named_as_no_log
from mining.sources.files.rows import Row
from mining.sources.files.words import columns, listed, loose_word, meanings, word

# Structured logs have an id, a url or an event too, but rarely these.
_TELLING_KEYS = frozenset({"body", "conclusion", "job_name", "runner_labels", "duplicate_of"})
_FACTS_OF_A_JOB = frozenset({"id", "job_name", "workflow", "run_id", "commit", "branch", "created_at", "url", "path"})
_FROM_THE_RUN = frozenset({"project", "workflow", "event", "attempt", "commit", "branch", "pull_request", "author"})
_NAME_A_JOB = ("workflow", "job_name", "shard", "run_id", "attempt", "commit")
# A job may have a `test` too, such as the suite that it runs.
_OF_A_JOBS_ROW = frozenset({"kind", "conclusion", "body", "path", "log", "log_path", "log_file"})
_TELL_JOBS_APART = ("run_id", "url", "created_at", "commit", "path", "body")
_FILE_NAME = re.compile(r"[^\n:]{1,255}\.\w{1,4}|[\w./\\-]+/[\w.-]+")
_RUN_URL = re.compile(r"/actions/runs/(\d+)")


class Fields(NamedTuple):
    values: dict[str, Any]
    # It is a job by our own keys, but does not say so.
    lacks_kind: bool = False


def fields_of(row: Row) -> Fields:
    """The row's values under our keys, without those that are null or blank. Raises ValueError."""
    given = _by_word(row.fields)
    own = {key: value for key, value in given.items() if key in READERS and (_is_set(value) or key == "body")}
    own = {key: value for key, value in own.items() if value is not None}
    is_our_format = "id" in own and not own.keys().isdisjoint({"kind", "body", "path"}) and not row.is_from_table
    stated = meanings("kind").get(word(str(own.get("kind"))))
    kind = stated or ("ci_job" if _is_job(given, needs_known_outcome=is_our_format) else "report")
    found = _chosen(given, kind)
    if is_our_format:
        # Unknown keys are no error there, so another name only fills a blank, and only with a value that reads.
        extra = found.keys() - own.keys() - {"body", "log", "path", "finished_at"}
        values = {key: found[key] for key in extra if _reads(key, found[key])} | own
    else:
        if "_class" in given and "duration_s" not in own:
            # Jenkins, whose durations are in milliseconds.
            found.pop("duration_s", None)
        values = _completed(found, _chosen(_by_word(row.parent), kind), kind, may_lack_id="kind" not in own)
    return Fields({"kind": kind} | values, not stated and kind == "ci_job" and {"job_name", "conclusion"} <= own.keys())


def result_in(row: Row) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """If the row is one test's result: the test's values, and its job's under our keys."""
    if not has_test_key(row):
        return None
    given = {loose_word(name): value for name, value in _by_word(row.fields).items()}
    test = _chosen(given, "test")
    is_named = "test_id" in test or ("name" in test and ("suite" in test or "job_name" in given))
    may_be_a_job = not _OF_A_JOBS_ROW.isdisjoint(given)
    if not is_named or (may_be_a_job and "id" in given and "job_id" not in given):
        return None
    results = [name for name, (key, _) in columns("test").items() if key == "status" and name in given]
    if not (results or given.keys() >= {"failure", "skipped"}):
        return None
    test |= {"status": given[results[0]]} if results else _as_in_junit(given)
    # Beside another result, `conclusion` is the job's.
    of_job = {name: value for name, value in given.items() if name not in columns("test") or name == "conclusion"}
    if results == ["conclusion"]:
        del of_job["conclusion"]
    if is_named_as_no_log(str(of_job.get("path", "log"))):
        del of_job["path"]
    job = _chosen(of_job, "ci_job")
    if "id" not in job and "run_id" in job:
        job["id"] = digest(*_naming(job))
    elif "id" not in job and "job_id" not in given:
        if may_be_a_job or "job_name" not in job or job.keys().isdisjoint({"commit", "created_at"}):
            return None
        # Each test may have a time of its own, so only the day tells a job's runs apart.
        job["id"] = digest(*_naming(job), str(_read_or_not("created_at", job.get("created_at")))[:10])
    return test, _completed({"conclusion": "unknown"} | job, {}, "ci_job", may_lack_id=False) | {"kind": "ci_job"}


def _as_in_junit(given: Mapping[str, Any]) -> dict[str, Any]:
    """A table that was made of JUnit reports has no status, but a column for each element."""
    for element in ("failure", "error", "skipped", "rerun"):
        if str(given.get(element) or "").strip().lower() not in ("", "[]", "0", "false"):
            return {"status": element, "message": given[element]}
    return {"status": "passed"}


def _naming(job: Mapping[str, Any]) -> list[str]:
    return [str(_read_or_not(key, job.get(key, ""))) for key in _NAME_A_JOB]


def has_test_key(row: Row) -> bool:
    return not _test_keys().isdisjoint(map(loose_word, row.fields))


@cache
def _test_keys() -> frozenset[str]:
    named = (name for name, (key, _) in columns("test").items() if key in ("test_id", "suite"))
    return frozenset({*named, "full_name", "failure_message"})


def written_date(row: Row) -> str:
    return str(_chosen(_by_word(row.fields), "ci_job").get("created_at", ""))


def is_ours(row: Row) -> bool:
    """Whether a row is meant as an import, even a faulty one."""
    given = _by_word(row.fields)
    own = {key: value for key, value in given.items() if key in READERS and value is not None}
    if word(str(own.get("kind"))) in ("report", "ci_job") or result_in(row):
        return True
    is_mostly_ours = len(own) >= 2 and 2 * len(own) > sum(value is not None for value in row.fields.values())
    is_telling = not _TELLING_KEYS.isdisjoint(own)
    if "id" in own and (is_telling or is_mostly_ours or not str(own.get("path", "/")).startswith("/")):
        return True
    if is_telling and is_mostly_ours:
        return True
    if not listed("log_keys").isdisjoint(given) and "conclusion" not in given and not row.is_from_table:
        return False
    return _is_job(given, needs_known_outcome=True) or {"id", "title", "body"} <= _chosen(given, "report").keys()


def _by_word(fields: Mapping[str, Any]) -> dict[str, Any]:
    """An object's own keys are there too, as in `commit.id`."""
    given = {word(key): value for key, value in fields.items()} | dict(fields)
    inner = ((key, value) for key, value in given.items() if isinstance(value, dict))
    return given | {f"{key}.{word(name)}": item for key, value in inner for name, item in value.items()}


def _is_set(value: Any) -> bool:
    return value is not None and (not isinstance(value, str) or bool(value.strip()))


def _chosen(given: Mapping[str, Any], kind: str) -> dict[str, Any]:
    known = columns(kind)
    usable = (name for name, value in given.items() if name in known and _is_set(value) and type(value) is not dict)
    return {known[name][0]: given[name] for name in sorted(usable, key=known.__getitem__, reverse=True)}


def _is_job(given: Mapping[str, Any], *, needs_known_outcome: bool) -> bool:
    """A job has an outcome. A bug has a status too, but also a title."""
    found = _chosen(given, "ci_job")
    keys = {columns("ci_job")[name][0] for name in given if name in columns("ci_job")}
    if "conclusion" not in keys:
        return False
    if needs_known_outcome and meanings("conclusion").get(word(str(found.get("conclusion"))), "absent") == "absent":
        return False
    if "conclusion" in given or not listed("job_keys").isdisjoint(given):
        return True
    is_named = not keys.isdisjoint({"id", "job_name"})
    return is_named and len(keys & _FACTS_OF_A_JOB) >= 2 and listed("report_keys").isdisjoint(given)


def _reads(key: str, value: Any) -> bool:
    try:
        return bool(READERS[key](value) != "unfinished")
    except ValueError:
        return False


def _completed(values: dict[str, Any], run: Mapping[str, Any], kind: str, *, may_lack_id: bool) -> dict[str, Any]:
    """With what other systems' exports leave to be worked out."""
    log, finished_at = values.pop("log", None), values.pop("finished_at", None)
    if isinstance(log, str) and not re.fullmatch(r"https?://\S+", log):
        values.setdefault("path" if _FILE_NAME.fullmatch(log.strip()) else "body", log)
    if "path" in values:
        # A column with the error's first line says less than the log.
        values.pop("body", None)
    if kind != "ci_job":
        return values
    if values.keys().isdisjoint({"conclusion", "job_name", "workflow", "body", "path"}):
        raise ValueError("it has no name, conclusion or log, so it is no job")
    values = {key: value for key, value in run.items() if key in _FROM_THE_RUN} | values
    if run_id := run.get("id") or next(iter(_RUN_URL.findall(str(values.get("url")))), None):
        values.setdefault("run_id", run_id)
    if "workflow" in values:
        values.setdefault("job_name", values["workflow"])
    with suppress(ValueError):
        start, end = map(dates.parse_optional_time, (values.get("created_at"), finished_at))
        if start and end and start <= end:
            values.setdefault("duration_s", str((end - start).total_seconds()))
    if "id" not in values and may_lack_id and not values.keys().isdisjoint(_TELL_JOBS_APART):
        parts = ("workflow", "job_name", "shard", "attempt", "runner", "runner_labels", "conclusion", *_TELL_JOBS_APART)
        values["id"] = digest(*(str(_read_or_not(key, values.get(key, ""))) for key in parts))
    return values


def _read_or_not(key: str, value: Any) -> Any:
    """Read, so that a file that a spreadsheet saved again gives the same ids."""
    return READERS[key](value) if value and _reads(key, value) else value
