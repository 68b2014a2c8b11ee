"""Makes a diagnosis's failures of the candidates that have their roles."""

from collections.abc import Iterator
from dataclasses import replace

from mining.diagnosis.assessing import Assessor
from mining.diagnosis.candidates import Candidate
from mining.diagnosis.choosing import Choice, Judgement
from mining.diagnosis.evidence import score
from mining.diagnosis.excerpts import excerpt
from mining.diagnosis.folding import Copy, Row, folded
from mining.diagnosis.reports import disabled_test, stands_alone
from mining.diagnosis.reproducing import Hints
from mining.diagnosis.stages import stage_of
from mining.outline.outline import Outline
from mining.outline.progress import suite_of
from mining.platforms.detect import PlatformReader
from mining.records import UNEXPLAINED, Document, Failure, Trace
from mining.text.lines import Lines
from mining.traces.python.unittest import TOTALS


def failures_of(
    choice: Choice,
    document: Document,
    lines: Lines,
    outline: Outline,
    platforms: PlatformReader,
    known: Assessor,
    limit: int,
) -> tuple[tuple[Failure, ...], int]:
    """At most `limit` of them, the primary one and the causes first; and how many more there were."""
    rivals = choice.rivals if choice.confidence == "low" else ()
    copies = list(_copies(choice, rivals, document, lines, known))
    if not copies:
        return (), 0
    row_of = folded(copies, choice)
    primary = row_of[choice.primary] if choice.primary else None
    rows = [row for each in copies if (row := row_of[each.candidate]).shown is each]
    ranked = sorted(rows, key=lambda row: (row is not primary, choice.judgements[row.judged].role != "cause"))
    within = set(ranked[:limit])
    index_of = {row: index for index, row in enumerate(row for row in rows if row in within)}
    hints, suites = Hints(lines), outline.progress.named_suites

    def failure(row: Row) -> Failure:
        shown, each, judged = row.shown, row.shown.candidate, choice.judgements[row.judged]
        trace = _with_source_numbers(shown.trace, lines) if lines.has_parts else shown.trace
        return Failure(
            trace=trace,
            identity=shown.identity,
            signature=shown.signature,
            scope=shown.scope,
            platform=platforms.near(trace, shown.identity),
            role=judged.role,
            role_reason=judged.reason,
            may_have_failed=judged.may_have_failed,
            evidence=score(judged.evidence).reasons,
            cause_index=index_of.get(row_of[judged.cause]) if judged.cause else None,
            stage=None if lines.is_report else stage_of(each, outline),
            suite=suite_of(trace, suites),
            step=None if lines.is_report else outline.running_at(each.trace.line_start, each.process),
            process=each.process.strip() or None,
            repeats=row.repeats,
            excerpt=excerpt(shown.trace, lines),
            repro_command=hints.command(shown.trace),
            seed=hints.seed(shown.trace),
        )

    failures = list(map(failure, index_of))
    if primary:
        others = dict.fromkeys(row_of[each] for each in rivals)
        chosen = failures[index_of[primary]]
        chosen.is_primary, chosen.confidence = True, choice.confidence
        chosen.runner_up_indexes = tuple(index_of[row] for row in others if row in within and row is not primary)
    return tuple(failures), len(rows) - len(failures)


def _copies(
    choice: Choice, rivals: tuple[Candidate, ...], document: Document, lines: Lines, known: Assessor
) -> Iterator[Copy]:
    for each, judged in choice.judgements.items():
        if _is_aside(each, judged) and each is not choice.primary and each not in rivals:
            continue
        trace = each.trace
        if not trace.test_id and (test := _test_of(each, judged, choice, document, lines)):
            trace = replace(trace, test_id=test)
        is_bare_status = each.evidence.says_only_that and not each.test and not trace.error_type
        if is_bare_status and judged.role == "cause" and not lines.is_report:
            # It is shown as coverage, and never ranked.
            trace = replace(trace, format=UNEXPLAINED)
        identity, signature = known.assess(trace)
        if lines.is_report and stands_alone(each, judged.role, signature):
            scope = document.thread_id or document.document_id
            yield Copy(each, trace, *known.assess(trace, scope), scope)
        else:
            yield Copy(each, trace, identity, signature)


def _is_aside(candidate: Candidate, judged: Judgement) -> bool:
    """A guess that lost, or a count. An error line under its cause stays, as it may be a further error."""
    said = candidate.evidence
    if judged.role == "cause" or judged.may_have_failed:
        return False
    is_further_error = judged.role == "victim" and said.kind == "labelled" and said.is_marked
    return said.is_mentioned or candidate.trace.format == TOTALS or (said.is_line and not is_further_error)


def _test_of(each: Candidate, judged: Judgement, choice: Choice, document: Document, lines: Lines) -> str | None:
    """The test that the error failed."""
    # A test that never ended is named only by what would end it: the log may just be cut.
    would_end_it = each.evidence.is_final or each.identity.is_sticky or each.evidence.kind == "death"
    if each.test and judged.role != "survived" and (each.test.result or would_end_it):
        return each.test.name
    return disabled_test(document.title, lines) if lines.is_report and each is choice.primary else None


def _with_source_numbers(trace: Trace, lines: Lines) -> Trace:
    return replace(
        trace,
        line_start=lines.source_number(trace.line_start),
        line_end=lines.source_number(trace.line_end),
        error_line=lines.source_number(trace.error_line),
        chain=tuple(_with_source_numbers(link, lines) for link in trace.chain),
    )
