"""One log's outline, which says for any line what was running and how that ended."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from mining.outline import brackets, progress, steps, units
from mining.outline.gates import is_gate
from mining.outline.spans import Span, Spans
from mining.outline.stated import as_stated
from mining.outline.steps import FailedStep
from mining.records import Step
from mining.text.lines import Lines
from mining.traces.parser import Finding
from mining.traces.python.pytest_runs import Run

SCANNERS = (steps.SCANNER, progress.SCANNER, brackets.SCANNER, units.SCANNER)


class Outline:
    def __init__(
        self, lines: Lines, findings: list[Finding], pytest_runs: list[Run], stated: tuple[Step, ...], text: bytes
    ) -> None:
        """`text` is the log as it arrived, with the time stamps by which its lines belong to the `stated` steps."""
        self._lines, self._findings = lines, findings
        self._steps = steps.Steps(lines)
        self._stated_names = {step.name for step in stated}
        self.failed_steps = as_stated(self._steps.failed, stated, text, lines)
        # pytest's parser has read all of these, and knows which of their tests passed on retry.
        self.pytest_spans = [
            Span(run.first, max(run.totals), "", None) for run in pytest_runs if run.started and run.totals
        ]
        self.progress = progress.progress_of(lines, pytest_runs)

    @cached_property
    def builders(self) -> Spans:
        return Spans(self._bracketed["builder"])

    @cached_property
    def outputs(self) -> Spans:
        """Where a runner shows a test's output apart from its verdict."""
        return Spans(self._as_last_reported(self._bracketed["test"]))

    @cached_property
    def failed_units(self) -> dict[tuple[FailedStep | None, str, str], list[units.FailedUnit]]:
        """By failed step, kind and level, each name once. Tests and builds that passed may print any."""
        groups: dict[tuple[FailedStep | None, str, str], dict[str, units.FailedUnit]] = defaultdict(dict)
        for unit in units.failed_units(self._lines):
            step, process = self.failed_step_at(unit.line), self._lines.at(unit.line).process
            around = (self.test_at(unit.line, process), *self.builders.around(unit.line, process))
            if step in self.failed_parts and not any(span and span.result == "passed" for span in around):
                groups[step, unit.kind, unit.level].setdefault(unit.name, unit)
        return {key: list(named.values()) for key, named in groups.items()}

    @cached_property
    def fails_at_gate(self) -> bool:
        return bool(self.failed_steps) and is_gate(self.failed_steps[0], self._lines)

    @property
    def failed_parts(self) -> Sequence[FailedStep | None]:
        """The failed steps; or only None, for the whole of a log that marks none."""
        return self.failed_steps or (None,)

    def failed_step_at(self, number: int) -> FailedStep | None:
        failed = self.failed_steps
        at = bisect_right(failed, number, key=lambda step: step.first)
        return failed[at - 1] if at and failed[at - 1].holds(number) else None

    def test_at(self, number: int, process: str) -> Span | None:
        """The innermost test that printed this line and has a result; else one that never ended."""
        spans = self._reports.around(number, process) + self.outputs.around(number, process)
        return next((span for span in spans if span.result), next(iter(spans), None))

    def running_at(self, number: int, process: str) -> str | None:
        """The step's name where the service gives it; else that of the innermost builder, command or step."""
        if (step := self.failed_step_at(number)) and step.name in self._stated_names:
            return step.name
        builders = self.builders.around(number, process) if self.builders else ()
        return next((builder.name for builder in builders if builder.result), None) or self._steps.command_above(number)

    def command_between(self, after: int, before: int) -> str:
        """The last one that a shell echoed between these two lines."""
        return self._steps.command_between(after, before)

    def run_at(self, number: int) -> int:
        """How many test runs have begun by this line."""
        return bisect_right(self.progress.run_starts, number)

    @cached_property
    def _bracketed(self) -> dict[brackets.Kind, list[Span]]:
        return brackets.bracketed(self._lines)

    @cached_property
    def _reports(self) -> Spans:
        """A runner's report on a failed test, which may hold its captured output."""
        return Spans(
            Span(trace.line_start, trace.line_end, trace.test_id, "failed" if severity == "fatal" else "passed")
            for trace, severity, _, _ in self._findings
            if trace.test_id and severity in ("fatal", "handled")
        )

    def _as_last_reported(self, spans: list[Span]) -> Iterable[Span]:
        """A test that failed and then passed on retry has passed."""
        severities = {finding.trace.test_id: finding.severity for finding in self._findings} if spans else {}
        return (span._replace(result="passed") if severities.get(span.name) == "handled" else span for span in spans)
