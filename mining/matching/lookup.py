"""Finds the stored signatures that bear on a failure: by signature, similarity, message, test and code."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import pyarrow as pa

from mining.lake.lake import Lake
from mining.lake.rows import failure_rows, signature_row
from mining.lake.schema.signatures import MEMBERS, SIGNATURES
from mining.pipeline.curate.splits import families_of
from mining.pipeline.grouping import known_signatures
from mining.records import Diagnosis, Failure, Row, Signature, Trace
from mining.signatures.masks import first_line, template_of
from mining.signatures.terms import is_telling, own_words
from mining.warehouse.database import Database

# seen: a family has this error. not_seen: none has. too_little: the text would fit many unrelated errors.
# After those come neighbours. similar: a like error. same_test: another error of this test.
# same_code: the same decoded GPU error from another layer or call site.
Verdict = Literal["seen", "not_seen", "too_little", "similar", "same_test", "same_code"]
Basis = Literal["signature", "similarity", "message", "test", "code"]

# More clusters than families are wanted, since merges join some and others have no failures left.
_CLUSTERS_A_FAMILY = 5
# On three trackers' duplicates, 0.1 would list 2.3 times as many neighbours, to find a quarter more.
_LEAST_SCORE = 0.3
_QUOTED_CHARS = 20


class Lead(NamedTuple):
    """A stored signature that bears on a failure."""

    verdict: Verdict
    basis: Basis | None = None
    signature_id: str | None = None
    score: float | None = None
    shared_terms: Sequence[str] = ()


def joins_of(lake: Lake, signatures: Iterable[Signature]) -> dict[str, Lead]:
    """By signature id, the stored signature that each is, or that mining would join it to."""
    wanted = {signature.signature_id: signature for signature in signatures}
    stored = lake[MEMBERS].find("signature_id", wanted, ["signature_id"])["signature_id"].to_pylist()
    joins = {signature_id: Lead("seen", "signature", signature_id, 1.0) for signature_id in stored}
    new = [wanted[signature_id] for signature_id in sorted(wanted.keys() - joins.keys())]
    known = known_signatures(lake, sorted({signature.hard_key for signature in new}))
    if not len(known):
        return joins
    from mining.families.grouping import THRESHOLD, group

    for member in group(known, _table(lake, new)).to_pylist():
        nearest = member["nearest_signature_id"]
        lead = Lead("seen", "similarity", nearest, member["score"], member["shared_terms"])
        if member["score"] and member["score"] < THRESHOLD:
            lead = lead._replace(basis="message")
        if nearest in joins:
            joins[member["signature_id"]] = lead._replace(signature_id=joins[nearest].signature_id)
        elif nearest and nearest not in wanted:
            joins[member["signature_id"]] = lead
    return joins


def _table(lake: Lake, signatures: Iterable[Signature]) -> pa.Table:
    return lake[SIGNATURES].checked([signature_row(signature) for signature in dict.fromkeys(signatures)])


class Lookup:
    """Looks for all of a text's failures at once, by each kind of evidence."""

    def __init__(self, database: Database, failures: list[Failure], text: str, limit: int) -> None:
        self._database, self._failures, self._text, self._limit = database, failures, text, limit
        self._joins = joins_of(database.lake, (failure.signature for failure in failures))
        bare = [failure for failure in failures if not failure.trace.frames]
        self._with_line = self._by("line", "match/lines", lines=[first_line(one.signature.template) for one in bare])
        self._of_test = self._by("test_id", "match/tests", tests=[one.trace.test_id for one in bare])
        self._with_code = self._by("error_code", "match/codes", codes=[one.identity.error_code for one in failures])

    def answers(self) -> list[list[tuple[Lead, str | None]]]:
        """For each failure: its verdict, then its neighbours, each with its family."""
        leads = [list(self._leads(failure)) for failure in self._failures]
        ids = sorted({str(lead.signature_id) for of_failure in leads for lead in of_failure})
        families = self._by("signature_id", "match/families", ids=ids)
        return [self._answer(failure, own, families) for failure, own in zip(self._failures, leads, strict=True)]

    def _by(self, column: str, statement: str, **values: list[str | None] | list[str]) -> dict[str | None, list[Row]]:
        found: dict[str | None, list[Row]] = defaultdict(list)
        for row in (
            self._database.rows(statement, **values) if any(set(given) - {None} for given in values.values()) else ()
        ):
            found[row[column]].append(row)
        return found

    def _answer(
        self, failure: Failure, leads: list[Lead], families: dict[str | None, list[Row]]
    ) -> list[tuple[Lead, str | None]]:
        pairs = [(lead, row) for lead in leads for row in families[lead.signature_id]]
        tiers = list(dict.fromkeys((lead.verdict, lead.basis) for lead in leads))
        pairs.sort(key=lambda pair: (tiers.index(pair[0][:2]), -(pair[0].score or 0), -pair[1]["failures"]))
        best: dict[str | None, Lead] = {}
        for lead, row in pairs:
            best.setdefault(row["family_id"], lead)
        answer = [(lead, family_id) for family_id, lead in best.items()]
        if seen := [pair for pair in answer if pair[0].verdict == "seen"]:
            # The nearest family is the wrong one often enough that its runners-up are worth showing.
            return (answer if seen[0][0].basis == "similarity" else self._as_split(failure, seen))[: self._limit]
        return [(Lead("too_little" if self._says_too_little(failure) else "not_seen"), None), *answer[: self._limit]]

    def _as_split(self, failure: Failure, seen: list[tuple[Lead, str | None]]) -> list[tuple[Lead, str | None]]:
        """Where people have split a signature among families, the one that their conditions give comes first."""
        signature_id = seen[0][0].signature_id
        if sum(lead.signature_id == signature_id for lead, _ in seen) == 1:
            return seen
        alone = dataclasses.replace(failure, cause_index=None, runner_up_indexes=())
        document: dict[str, object] = defaultdict(lambda: None, document_id="")
        (row,) = failure_rows(document, Diagnosis(failures=(alone,), platform=failure.platform), "")
        (family_id,) = families_of(self._database.lake, [row | {"signature_id": signature_id}], self._text)
        return sorted(seen, key=lambda pair: pair[1] != family_id)

    def _leads(self, failure: Failure) -> Iterator[Lead]:
        """The strongest first."""
        signature, is_bare = failure.signature, not failure.trace.frames
        of_test = self._of_test[failure.trace.test_id] if is_bare else []
        same_error = [row for row in of_test if self._could_be(failure.trace, row)]
        yield from (Lead("seen", "test", row["signature_id"]) for row in same_error)
        if same_error:
            return
        join = self._joins.get(signature.signature_id)
        if join and not self._says_too_little(failure):
            yield join
        if is_bare:
            yield from self._by_line(failure)
        if join and join.basis == "signature":
            yield join._replace(verdict="similar")
        else:
            yield from self._similar.get(signature.signature_id, ())
        yield from (Lead("same_test", "test", row["signature_id"]) for row in of_test)
        yield from (
            Lead("same_code", "code", row["signature_id"]) for row in self._with_code[failure.identity.error_code]
        )

    def _by_line(self, failure: Failure) -> Iterator[Lead]:
        signature = failure.signature
        rows = self._with_line[first_line(signature.template)]
        # Without its stack a line may lose its layer, and with that its hard key.
        same_key = [row for row in rows if row["hard_key"] == signature.hard_key]
        narrower = [row for row in rows if row["hard_key"].startswith(f"{signature.hard_key}|")]
        is_enough = own_words(first_line(signature.template)) > 0
        for row in (
            same_key or narrower or (rows if is_telling(signature.template) and not failure.identity.is_gpu else [])
        ):
            yield Lead("seen" if is_enough else "similar", "message", row["signature_id"])

    @cached_property
    def _similar(self) -> dict[str, list[Lead]]:
        lake = self._database.lake
        signatures = list(dict.fromkeys(failure.signature for failure in self._failures))
        known = known_signatures(lake, sorted({signature.hard_key for signature in signatures}))
        if not len(known):
            return {}
        from mining.families.grouping import nearest

        found = nearest(known, _table(lake, signatures), self._limit * _CLUSTERS_A_FAMILY, _LEAST_SCORE)
        return {
            signature.signature_id: [
                Lead("similar", "similarity", one.signature_id, one.score, one.shared_terms) for one in neighbours
            ]
            for signature, neighbours in zip(signatures, found, strict=True)
        }

    def _stated(self, trace: Trace) -> tuple[str, str]:
        """The class and the masked line that the text itself gives, without what a parser put in for want of them."""
        error_type, line = trace.error_type or "", trace.message.partition("\n")[0]
        is_given = line[:_QUOTED_CHARS] in self._text
        return error_type * (error_type in self._text), first_line(template_of(line)) * is_given

    def _could_be(self, trace: Trace, stored: Row) -> bool:
        """Whether a test's row, which a runner may have cut short, agrees with a stored failure of that test."""
        error_type, line = self._stated(trace)
        if error_type and stored["error_type"] and not stored["error_type"].endswith(error_type.rpartition(".")[2]):
            return False
        start = line.rpartition(" ")[0] if trace.message.endswith("...") else line
        return not own_words(start) or first_line(template_of(stored["message"] or "")).startswith(start)

    def _says_too_little(self, failure: Failure) -> bool:
        if failure.trace.frames or failure.identity.is_gpu:
            return False
        if failure.trace.test_id:
            return not any(self._stated(failure.trace))
        return not own_words(failure.signature.template)
