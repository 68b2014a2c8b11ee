"""Takes back the excuse of a job whose log says more than its witnesses' logs do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mining.analytics.connection import Database
from mining.analytics.passages import stored_texts
from mining.text.lines import read_log
from mining.text.passed_tests import without_passed_tests
from mining.verdicts.records import Attempt, Judgement, Log, Passage
from mining.verdicts.rules import EXCUSES

# These bound the logs that are held at once.
_MOST_WITNESSES, _JOBS_AT_ONCE = 4, 100


def held_against_witnesses(database: Database, by_job: Sequence[list[Judgement]]) -> list[list[Judgement]]:
    """`by_job` has the judgements of each job, its attempts that no retry has cleared included."""
    excused: dict[int, list[Judgement]] = defaultdict(list)
    for own in by_job:
        for one in own if all(one.label in EXCUSES for one in own) else ():
            excused[id(one.job)].append(one)
    attempts = list(excused.values())
    doubts = {
        key: doubt
        for start in range(0, len(attempts), _JOBS_AT_ONCE)
        for key, doubt in _doubts(database, attempts[start : start + _JOBS_AT_ONCE])
    }
    return [own + [doubts[key] for key in dict.fromkeys(id(one.job) for one in own) if key in doubts] for own in by_job]


def _doubts(database: Database, attempts: Sequence[list[Judgement]]) -> Iterator[tuple[int, Judgement]]:
    # Imported here because only an excuse needs the readers of logs, and they are slow to load.
    from mining.verdicts.unseen_lines import unseen_line

    witnesses = list(map(_witnesses, attempts))
    stored = [own[0].job.stored for own in attempts if own[0].job.stored]
    logs = _logs(database, stored, [one for own in witnesses for one in own])
    for judgements, own in zip(attempts, witnesses, strict=True):
        job = judgements[0].job
        log = logs.get(job.stored.document_id) if job.stored else job.pasted
        texts = [logs[one.document_id].text for one in own if one.document_id in logs]
        # Retention may have dropped the texts. The errors that were mined from them still hold.
        if not log or not texts:
            continue
        lines = read_log(without_passed_tests(log.text.encode(errors="replace")))
        excuses = [one for one in judgements if one.witness in own]
        if line := unseen_line(lines, log.passages, excuses, map(read_log, texts)):
            said = f'no witness has line {lines.source_number(line.number)}, "{line.text.strip()}"'
            doubted = replace(job, unaccounted=said)
            yield id(job), Judgement(job=doubted, cause=None, label="unknown", reason="unaccounted")


def _witnesses(judgements: Sequence[Judgement]) -> list[Attempt]:
    return list({one.witness.document_id: one.witness for one in judgements if one.witness}.values())[:_MOST_WITNESSES]


def _logs(database: Database, judged: Sequence[Attempt], witnesses: Sequence[Attempt]) -> dict[str, Log]:
    attempts = [*judged, *witnesses]
    rows = database.rows(
        "verdicts/logs",
        document_ids=[one.document_id for one in attempts],
        judged=[one.document_id for one in judged],
        first=min(one.created_at for one in attempts),
        last=max(one.created_at for one in attempts),
    )
    texts = dict(stored_texts(database.lake, list({row["text_id"] for row in rows})))
    return {
        row["document_id"]: Log(texts[row["text_id"]], [Passage(*each) for each in row["passages"] or ()])
        for row in rows
        if row["text_id"] in texts
    }
