"""Makes, lists and undoes people's corrections. Each takes effect at once, and binds every later run.

A family is named by its id, a retired one, or a unique prefix. Bad input raises UsageError, and changes nothing.
An outbreak is one row of the queue, so `assign`, `mute` and `resolve` apply to all its families, unless `is_alone`.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, islice, zip_longest
from typing import Any

from mining import dates
from mining.analytics.connection import reading_views
from mining.analytics.ids import resolve_family
from mining.config import Config
from mining.digests import digest
from mining.errors import UsageError
from mining.families.anchors import Anchor
from mining.families.corrections import Action, Correction, Example
from mining.families.inheritance import ID_DIGITS
from mining.families.naming import shared_title
from mining.families.objections import check_new, check_undo
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.corrections import CORRECTIONS, OVERRIDES
from mining.lake.schema.failures import FAILURES
from mining.lake.table import Change
from mining.pipeline.building import build_answers
from mining.pipeline.curate.examples import EXAMPLE_COLUMNS
from mining.pipeline.curate.overrides import anchors_of, current_replay, read_corrections, store_replay
from mining.pipeline.curate.owners import assign_owners
from mining.pipeline.curate.selecting import Selection, Share, Wanted, select, share_of
from mining.pipeline.curate.splits import place_split_failures
from mining.pipeline.curate.tickets import link_tickets
from mining.records import Lesson
from mining.text.decoding import well_formed
from mining.text.redaction import redact
from mining.warehouse.database import Database, reading

# Enough to find a family again under any rules, and few enough to read on every run.
_MOST_ANCHORS = 1000
_MOST_EXAMPLES = 10
_TITLED_FROM = 40
_MOST_CHARS = 2000
_WHAT_IS_ASKED = ("action", "family_id", "other_family_id", "condition", "value", "other_anchors")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")

_Draft = dict[str, Any]


def merge(config: Config, kept: str, joining: Sequence[str], *, by: str) -> list[Correction]:
    """The other families join the first, and their ids lead there from now on. Each is a correction of its own."""
    if not joining:
        raise UsageError("a merge needs at least two families")
    lake = Lake.open(config.location)
    kept_id, staying = _family(lake, kept)
    drafts = [
        _draft(lake, "merge", kept_id, staying, failures) | {"other_family_id": family_id}
        for family_id, failures in (_family(lake, typed) for typed in joining)
    ]
    return _store(config, by, drafts)


def preview_split(config: Config, family: str, wanted: Wanted) -> tuple[Selection, Share, Share]:
    """What `split` would take, and the counts of what would leave and stay. It changes nothing."""
    lake = Lake.open(config.location)
    draft, chosen = _split_draft(lake, family, wanted)
    earlier = read_corrections(lake)
    if not _repeats([draft], earlier[-1:]):
        check_new(
            Correction(correction_id=0, stored_at=dates.now(), made_by="", **draft), current_replay(lake, earlier)
        )
    return chosen, share_of(lake, chosen.leaving), share_of(lake, chosen.staying)


def split(config: Config, family: str, wanted: Wanted, *, by: str) -> Correction:
    """Some failures leave for a new family, and so do later ones like them."""
    draft, _ = _split_draft(Lake.open(config.location), family, wanted)
    return _store(config, by, [draft])[0]


def rename(config: Config, family: str, title: str, *, by: str) -> Correction:
    return _annotate(config, "rename", family, by, value=_one_line(title, "there is nothing to rename it to"))


def assign(config: Config, family: str, owner: str, *, by: str, is_alone: bool = False) -> Correction:
    owner = _one_line(owner, "there is nobody to assign it to")
    return _annotate(config, "assign", family, by, is_alone=is_alone, value=owner)


def link(config: Config, family: str, ticket: str, *, by: str) -> Correction:
    return _annotate(config, "link", family, by, value=_one_line(ticket, "there is nothing to link it to"))


def note(config: Config, family: str, text: str, *, by: str) -> Correction:
    return _annotate(config, "note", family, by, value=_one_line(text, "the note is empty"))


def mute(config: Config, family: str, *, by: str, until: datetime | None = None, is_alone: bool = False) -> Correction:
    if until and until <= dates.now():
        raise UsageError(f"a mute cannot end at {until:%Y-%m-%d %H:%M} UTC, which has passed")
    return _annotate(config, "mute", family, by, is_alone=is_alone, muted_until=until)


def resolve(config: Config, family: str, *, by: str, commit: str | None = None, is_alone: bool = False) -> Correction:
    """Declare the family fixed, by that commit if one is given. It is `returned` if it fails again on later code."""
    if commit is not None and not _COMMIT.fullmatch(commit := commit.strip().lower()):
        raise UsageError(f"{commit[:80]!r} is not a commit: give at least 7 hex digits of its id")
    return _annotate(config, "resolve", family, by, is_alone=is_alone, value=commit)


def teach(config: Config, lesson: Lesson, *, by: str) -> Correction:
    """Only stores it: mining applies it."""
    stored = _store(config, by, [{"action": "teach", "family_id": "", "lesson": lesson}])[0]
    return next(one for one in corrections(config) if one.correction_id == stored.correction_id)


def unmute(config: Config, family: str, *, by: str) -> list[Correction]:
    return _undo_all(config, "mute", family, by, "muted")


def reopen(config: Config, family: str, *, by: str) -> list[Correction]:
    return _undo_all(config, "resolve", family, by, "resolved")


def undo(config: Config, correction_id: int, *, by: str) -> Correction:
    return _undo(config, [correction_id], by)[0]


def corrections(config: Config, family: str | None = None) -> list[Correction]:
    """All of them in order, undone ones too; or those that concern one family under any of its ids."""
    lake = Lake.open(config.location)
    found = read_corrections(lake)
    if family is None:
        return found
    with reading(lake) as database:
        named = {family.strip().lower(), resolve_family(database, family)}
    live_id = current_replay(lake, found).live_id
    return [c for c in found if named & set(map(live_id, (*c.family_ids, c.other_family_id or c.family_id)))]


def unapplied(lake: Lake) -> set[int]:
    """The corrections whose making or undoing was stopped halfway. Repeating it completes it, and so does mining."""
    replayed = lake[OVERRIDES].find("override_kind", ["correction"], ["subject_id"])["subject_id"].to_pylist()
    return {one.correction_id for one in read_corrections(lake) if not one.undone_at} ^ set(map(int, replayed))


def _undo_all(config: Config, action: Action, family: str, by: str, state: str) -> list[Correction]:
    """Undoing only the latest would bring an earlier one back."""
    in_force = [one for one in corrections(config, family) if one.action == action and not one.undone_at]
    if not in_force:
        raise UsageError(f"{family} is not {state}")
    return _undo(config, [one.correction_id for one in in_force], by)


def _undo(config: Config, numbers: Sequence[int], by: str) -> list[Correction]:
    by = _name(by)
    lake = Lake.open(config.location)
    table = lake[CORRECTIONS]

    def plan(snapshot: Snapshot) -> Change:
        stored = read_corrections(lake, snapshot)
        if set(numbers) <= unapplied(lake) & {one.correction_id for one in stored if one.undone_at}:
            return (), ()
        undone = [
            dataclasses.replace(check_undo(each, stored), undone_at=dates.now(), undone_by=by) for each in numbers
        ]
        return table.replacing(snapshot, "correction_id", numbers, [one.as_row() for one in undone])

    table.transact(plan)
    undone = [correction for correction in read_corrections(lake) if correction.correction_id in numbers]
    _apply(config, lake, undone[0].action)
    return undone


def _split_draft(lake: Lake, family: str, wanted: Wanted) -> tuple[_Draft, Selection]:
    family_id, failures = _family(lake, family)
    chosen = select(lake, family_id, failures, wanted)
    draft = _draft(lake, "split", family_id, chosen.staying, chosen.leaving)
    title = _title(lake, chosen.leaving)
    return draft | {"condition": chosen.condition, "value": chosen.words, "split_title": title}, chosen


def _annotate(
    config: Config, action: Action, family: str, by: str, *, is_alone: bool = True, **fields: Any
) -> Correction:
    lake = Lake.open(config.location)
    with reading_views(lake, config.views) as database:
        family_id = resolve_family(database, family)
        others = () if is_alone else _rest_of_outbreak(database, family_id, action)
        failures = _failures(database, [family_id, *others], most_of_a_signature=1)
    examples = _examples(lake, failures, _MOST_EXAMPLES + len(others))
    draft = {"action": action, "family_id": family_id, "outbreak_family_ids": others, "examples": examples}
    return _store(config, by, [draft | fields])[0]


def _rest_of_outbreak(database: Database, family_id: str, action: Action) -> tuple[str, ...]:
    """A family that a person has given to someone else stays with that owner."""
    assignees = {row["family_id"]: row["assignee"] for row in database.rows("families/outbreak_of", family=family_id)}
    own = assignees.pop(family_id, None)
    return tuple(other for other, assignee in assignees.items() if action != "assign" or assignee in (None, own))


def _store(config: Config, by: str, drafts: Sequence[_Draft]) -> list[Correction]:
    """All of them in one commit, or none."""
    by = _name(by)
    lake = Lake.open(config.location)
    made: list[Correction] = []

    def plan(snapshot: Snapshot) -> Change:
        earlier = read_corrections(lake, snapshot)
        made.clear()
        if _repeats(drafts, latest := earlier[-len(drafts) :]):
            made.extend(latest)
            return (), ()
        for number, draft in enumerate(drafts, earlier[-1].correction_id + 1 if earlier else 1):
            new = Correction(correction_id=number, stored_at=dates.now(), made_by=by, **draft)
            if new.action == "split":
                new = dataclasses.replace(new, other_family_id=digest(new.family_id, str(number), length=ID_DIGITS))
            check_new(new, current_replay(lake, [*earlier, *made]))
            made.append(new)
        return lake[CORRECTIONS].write_files([new.as_row() for new in made]), ()

    lake[CORRECTIONS].transact(plan)
    _apply(config, lake, made[0].action)
    return made


def _repeats(drafts: Sequence[_Draft], latest: Sequence[Correction]) -> bool:
    """Whether a merge or split is asked for again, as after a kill between storing and applying it."""
    return len(latest) == len(drafts) and all(
        stored.regroups
        and not stored.undone_at
        and all(getattr(stored, name) == draft[name] for name in draft.keys() & _WHAT_IS_ASKED)
        for draft, stored in zip(drafts, latest, strict=True)
    )


def _apply(config: Config, lake: Lake, action: Action) -> None:
    if action == "teach":
        # It counts as stopped halfway until mining has applied it.
        return
    store_replay(lake)
    if action in ("merge", "split"):
        place_split_failures(lake)
        # Whoever corrects may lack the configuration that the nightly run has.
        if config.owners:
            assign_owners(config, lake)
    if action in ("merge", "split", "link"):
        link_tickets(config)
    if action in ("merge", "split"):
        build_answers(config)


def _family(lake: Lake, typed: str) -> tuple[str, list[Anchor]]:
    """Its live id, and its failures."""
    with reading(lake) as database:
        family_id = resolve_family(database, typed)
        return family_id, _failures(database, [family_id])


def _failures(database: Database, family_ids: Sequence[str], most_of_a_signature: int | None = None) -> list[Anchor]:
    found = database.arrow("families/failures_of", families=family_ids, most=most_of_a_signature)
    return anchors_of(database.lake, "failure_id", found["failure_id"])


def _draft(lake: Lake, action: Action, family_id: str, first: Sequence[Anchor], second: Sequence[Anchor]) -> _Draft:
    sides = {"anchors": _spread(first), "other_anchors": _spread(second)}
    examples = _examples(lake, first) + _examples(lake, second)
    return {"action": action, "family_id": family_id, "examples": examples} | sides


def _spread(failures: Sequence[Anchor]) -> tuple[Anchor, ...]:
    """A bounded choice that takes from every signature in turn."""
    by_signature: dict[str, list[Anchor]] = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: failure.failure_id):
        by_signature[failure.signature_id].append(failure)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_signature.values())))
    return tuple(islice(in_turn, max(_MOST_ANCHORS, len(by_signature))))


def _examples(lake: Lake, failures: Sequence[Anchor], most: int = _MOST_EXAMPLES) -> tuple[Example, ...]:
    one_of = {failure.signature_id: failure for failure in failures}
    commonest = Counter(failure.signature_id for failure in failures).most_common(most)
    chosen = {one_of[signature_id].failure_id: one_of[signature_id] for signature_id, _ in commonest}
    rows = lake[FAILURES].find("failure_id", chosen, ("failure_id", *EXAMPLE_COLUMNS)).to_pylist()
    return tuple(row | {"anchor": chosen[row["failure_id"]]._asdict()} for row in rows)


def _title(lake: Lake, failures: Sequence[Anchor]) -> str | None:
    sample = sorted(failure.failure_id for failure in failures)[:_TITLED_FROM]
    titles = lake[FAILURES].find("failure_id", sample, ["title"])["title"].to_pylist()
    return shared_title(titles) if titles else None


def _name(by: str) -> str:
    return _one_line(by, "the name of who makes the change is empty")


def _one_line(text: str, if_empty: str) -> str:
    if len(text) > _MOST_CHARS:
        raise UsageError(f"the text has {len(text):,} characters, and a correction takes at most {_MOST_CHARS:,}")
    if line := " ".join(redact(well_formed(text)).split()):
        return line
    raise UsageError(f"{if_empty}; to take back an earlier correction, undo it")
