"""Finds the family that a person means by an id."""

import difflib

from mining.analytics.connection import Database
from mining.errors import UsageError

_CANDIDATES_SHOWN = 8
_TO_LIST_THEM = "`failmine top --all` lists them"


class UnknownFamilyError(UsageError):
    """What was typed names no family, or several. `candidates` has the id and title of those that may be meant."""

    def __init__(self, problem: str, lead_in: str, candidates: list[tuple[str, str]]) -> None:
        self.problem, self.candidates = problem, candidates[:_CANDIDATES_SHOWN]
        listed = [f"{name} ({title[:60]})" for name, title in self.candidates]
        listed += [f"and {len(candidates) - len(listed)} more"] * (len(candidates) > len(listed))
        super().__init__(problem + lead_in * bool(listed) + "; ".join(listed), "" if listed else _TO_LIST_THEM)


def resolve_family(database: Database, text: str) -> str:
    """The live id for a whole id or a unique prefix of one, live or retired, in any letter case."""
    typed = text.strip().lower()
    rows = database.run("families/known_ids").fetchall()
    known = {name.lower(): (live, title) for name, live, title in rows}
    matches = [typed] if typed in known else [name for name in known if typed and name.startswith(typed)]
    families = {known[name][0] for name in matches}
    if len(families) == 1:
        return str(families.pop())
    if matches:
        problem = f"{text!r} starts the ids of {len(families)} families"
        raise UnknownFamilyError(problem, ": ", [(name, known[name][1]) for name in matches])
    titled = [name for name, (live, title) in known.items() if typed and name == live and typed in title.lower()]
    nearest = titled or difflib.get_close_matches(typed, known, n=3, cutoff=0.5)
    candidates = [(name, known[name][1]) for name in nearest]
    raise UnknownFamilyError(f"no family has the id {text!r}", "; did you mean ", candidates)
