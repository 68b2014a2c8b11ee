"""Search by words, in the stored text, or by a pasted log."""

import secrets

from mining.analytics.search import search_families, search_texts
from mining.errors import UsageError
from mining.matching.match import match_in
from mining.matching.pasted import pasted_document
from mining.progress import Progress
from mining.verdicts.asking import verdict_on_log
from mining.web.rendering import NotFound, Suggestion
from mining.web.screens.verdict import question_of, told
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Visit, page_of

PASTE_BYTES = 16 * 2**20
_RESULTS = 50
_MATCHES_OF_AN_ERROR = 3
_MATCH_ROWS = 150
_PASTES_KEPT = 32


class Pastes:
    """The answers to the latest pasted logs, each under an address of its own. The lake stores nothing of them."""

    def __init__(self) -> None:
        self._answers: dict[str, Data] = {}

    def answer(self, visit: Visit) -> Data:
        if not (texts := visit.fields.all("log")):
            raise UsageError("paste a log, or some lines of one")
        config, question = visit.config, question_of(visit.fields)
        document = pasted_document(texts[-1], config.limits, Progress())

        def asked(snapshot: Snapshot) -> Data:
            found: Data = {"matches": match_in(config, snapshot.database, document, _MATCHES_OF_AN_ERROR)}
            try:
                return found | told(verdict_on_log(config, snapshot.database, document, question))
            except UsageError as error:
                return found | {"verdict": None, "no_verdict": error.message}

        key, found = secrets.token_hex(8), visit.snapshots.read(asked)
        self._answers = dict([*self._answers.items(), (key, found)][-_PASTES_KEPT:])
        return found | {"location": f"/search?paste={key}"}

    def recall(self, key: str) -> Data:
        if found := self._answers.get(key):
            return found
        detail = f"the explorer keeps its answers to the last {_PASTES_KEPT} pasted logs, and this is not one of them"
        raise NotFound(detail, [Suggestion("/search", "Paste it again")])


def search_screen(pastes: Pastes, visit: Visit) -> Data:
    fields = visit.fields
    words, project = fields.text("q"), fields.text("project")

    def screen(snapshot: Snapshot) -> Data:
        database, data = snapshot.database, {"words": words, "_projects": snapshot.projects}
        if key := fields.text("paste"):
            return data | pastes.recall(key) | {"_page": page_of(fields, _MATCH_ROWS)}
        if words and fields.choice("in", ("families", "logs")) == "logs":
            since, until, after = fields.moment("since"), fields.moment("until"), fields.text("after")
            texts = search_texts(
                database, words, since=since, until=until, project=project, after=after, limit=_RESULTS
            )
            return data | {"texts": texts}
        if words:
            found = search_families(database, words, project=project, rules=visit.config.rules)
            page = page_of(fields, _RESULTS)
            return data | {"families": found[page.offset : page.offset + page.size], "total": len(found), "_page": page}
        return data

    return visit.snapshots.read(screen)
