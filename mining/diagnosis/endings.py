"""How the failed step ends, for a job whose cause is unknown or in doubt. Jobs that end alike need one lesson."""

from itertools import islice

from mining.diagnosis.choosing import Choice
from mining.diagnosis.shapes import shape_of, words_in
from mining.digests import digest
from mining.outline.outline import Outline
from mining.records import Ending
from mining.text.lines import Line, Lines
from mining.traces.telling_lines import kind_of

_REACH = 60
_SHOWN_LINES = 4
_SHOWN_CHARS = 240


def ending_of(choice: Choice, lines: Lines, outline: Outline) -> Ending | None:
    """Its last words that are more than a status or a kill."""
    if choice.confidence not in (None, "status_only", "low") or not lines.source:
        return None
    first, last = _failed_part(choice, lines, outline)
    closing = [line for line in lines.between(max(first, last - _REACH), last) if line.text.strip()][::-1]
    at = next((at for at, line in enumerate(closing) if _says_something(line, lines)), 0)
    shown = list(islice(closing, at, at + _SHOWN_LINES))
    if not shown:
        return None
    text = "\n".join(line.text[:_SHOWN_CHARS] for line in reversed(shown))
    return Ending(digest(*shape_of(shown[0].text)), text, lines.source_number(shown[0].number))


def _failed_part(choice: Choice, lines: Lines, outline: Outline) -> tuple[int, int]:
    primary = choice.primary
    if step := (primary and primary.step) or next(iter(outline.failed_steps), None):
        return step.first, step.exit or step.last
    # With no steps, what follows the error is the script's cleaning up, which every job shares.
    return 1, primary.trace.error_line if primary and primary.trace.error_line else len(lines)


def _says_something(line: Line, lines: Lines) -> bool:
    return bool(words_in(shape_of(line.text))) and kind_of(line, lines) not in (
        "noise",
        "advice",
        "status",
        "summary",
        "death",
    )
