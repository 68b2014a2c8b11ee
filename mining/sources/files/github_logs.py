"""GitHub Actions' logs as people save them.

"Download log archive" has each job twice: as `0_JOB.txt`, and step by step as `JOB/1_STEP.txt`. `gh run view --log`
prints all jobs as one text, with the job and step before each line.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby

from mining.records import Document, Step
from mining.sources.files.streams import READ_ERRORS, File, chunks_of, opened, stream_of

_NUMBERED = re.compile(r"(-?\d{1,10})_(.+)\.txt")
_FIRST_STEP = "1_Set up job.txt"
_SYSTEM_LOG = "system.txt"
_STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z "
_STAMPED = re.compile(rb"(?:\xef\xbb\xbf)?" + _STAMP.encode())
_JOB_COLUMN = rf"([^\t\n]{{1,500}})\t[^\t\n]{{0,500}}\t\ufeff?{_STAMP}"
_STARTS_WITH_JOB = re.compile(rf"\s*{_JOB_COLUMN}")
_STEP_COLUMN = re.compile(rf"^[^\t\n]{{1,500}}\t([^\t\n]{{1,500}})\t\ufeff?({_STAMP})", re.MULTILINE)
_UNNAMED_STEP = "UNKNOWN STEP"
_FACTS = re.compile(rf"{_STAMP}(Complete job name|Runner name|Requested labels): (.*?)\r?$", re.MULTILINE)
# The runner says who it is before the first step.
_SET_UP_CHARS = 30_000


def one_file_a_job(files: list[File]) -> list[File]:
    """The same files, with each job of a log archive once. This holds for an unpacked one too."""
    if not any(file.key.endswith(".txt") for file in files):
        return files
    folders: dict[str, list[File]] = defaultdict(list)
    for file in files:
        folders[file.folder].append(file)
    steps: dict[str, dict[str, list[File]]] = defaultdict(dict)
    whole_logs = {
        (folder, _letters(_job_name(file))) for folder, inside in folders.items() for file in _numbered(inside)
    }
    for folder, inside in folders.items():
        run, _, name = folder.rpartition("/")
        if _are_steps(inside, has_whole_log=(run, _letters(name)) in whole_logs):
            steps[run][folder] = inside
    found = {file.key: file for file in files}
    for run, jobs in steps.items():
        for parts in jobs.values():
            for part in parts:
                del found[part.key]
        found |= {file.key: file for file in _jobs(_numbered(folders.get(run, [])), jobs)}
    return list(found.values())


def jobs_in(log: Document) -> list[Document]:
    """Each job in what `gh run view --log` printed, with its lines as they are. Any other log is one job."""
    text = log.text or ""
    found, start = _STARTS_WITH_JOB.match(text), 0
    parts: dict[str, list[str]] = defaultdict(list)
    while found:
        name = found[1]
        found = re.compile(rf"\n(?!{re.escape(name)}\t){_JOB_COLUMN}").search(text, found.end())
        end = found.start() + 1 if found else len(text)
        parts[name].append(text[start:end])
        start = end
    if len(parts) < 2:
        return [replace(log, job_name=next(iter(parts), None))]
    return [
        replace(log, external_id=f"{log.external_id}#{name}", job_name=name, text="".join(lines))
        for name, lines in parts.items()
    ]


def with_job_facts(document: Document, file: File) -> Document:
    """Adds the job's name, runner and steps, where the text is a log of GitHub Actions."""
    text = document.text or ""
    if not (document.job_name or _STAMPED.match(text[:40].encode(errors="replace"))):
        return document
    facts = dict(_FACTS.findall(f"{text[-_SET_UP_CHARS:]}\n{text[:_SET_UP_CHARS]}"))
    by_file = _job_name(file) if _NUMBERED.fullmatch(file.name) else None
    labels = facts.get("Requested labels")
    return replace(
        document,
        job_name=document.job_name or facts.get("Complete job name") or by_file,
        runner=facts.get("Runner name", "").strip("'") or None,
        runner_labels=tuple(labels.split(", ")) if labels else (),
        steps=tuple(_steps_in_columns(text) if document.job_name else _steps_in_files(file.steps)),
    )


def _steps_in_columns(text: str) -> Iterator[Step]:
    for name, lines in groupby(_STEP_COLUMN.finditer(text), key=lambda line: line[1]):
        if name != _UNNAMED_STEP:
            yield _step(name, next(lines)[2])


def _steps_in_files(files: Sequence[File]) -> Iterator[Step]:
    for file in files:
        with suppress(*READ_ERRORS), opened(file) as content:
            yield _step(_job_name(file), content.opening.partition(" ")[0])


def _step(name: str, first_stamp: str) -> Step:
    try:
        return Step(name, started_s=datetime.fromisoformat(first_stamp.strip()).timestamp())
    except ValueError:
        return Step(name)


def _are_steps(files: list[File], *, has_whole_log: bool) -> bool:
    names = [file.name for file in files if file.name != _SYSTEM_LOG]
    if not all(map(_NUMBERED.fullmatch, names)) or not (has_whole_log or not names or _FIRST_STEP in names):
        return False
    try:
        with opened(min(files, key=_step_number)) as content:
            return bool(_STAMPED.match(content.head))
    except READ_ERRORS:
        return False


def _jobs(whole: list[File], folders: dict[str, list[File]]) -> Iterator[File]:
    by_name = {_letters(_job_name(file)): file for file in whole}
    for folder, parts in folders.items():
        steps = tuple(sorted(_numbered(parts), key=_step_number))
        if job := by_name.get(_letters(folder.rpartition("/")[2])):
            # Only the system log says which runner was asked for. It goes last, so that no line of the job moves.
            system = (part for part in parts if part.name == _SYSTEM_LOG)
            yield replace(_joined(job.key, [job, *system]), steps=steps)
        # Files and folders are named by different rules, so where there are enough whole logs, one is this job's.
        elif len(whole) < len(folders):
            yield replace(_joined(folder, sorted(parts, key=_step_number)), steps=steps)


def _joined(key: str, files: list[File]) -> File:
    def chunks(file: File) -> Iterator[bytes]:
        last = b"\n"
        with opened(file) as content:
            for last in chunks_of(content.stream):
                yield last
        yield b"" if last.endswith(b"\n") else b"\n"

    states = [file.state for file in files]
    state = " ".join(states) if all(states) else ""
    return replace(files[0], key=key, state=state, open_raw=lambda: stream_of(chain.from_iterable(map(chunks, files))))


def _numbered(files: list[File]) -> list[File]:
    return [file for file in files if _NUMBERED.fullmatch(file.name)]


def _step_number(file: File) -> float:
    numbered = _NUMBERED.fullmatch(file.name)
    return int(numbered[1]) if numbered else float("inf")


def _job_name(file: File) -> str:
    return file.name.partition("_")[2].removesuffix(".txt")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
