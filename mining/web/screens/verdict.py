"""The verdict on a pull request, run or commit; with none named, the pull requests that had red jobs last."""

from mining.verdicts import formats
from mining.verdicts.asking import verdict_on_jobs
from mining.verdicts.records import Question, Verdict
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, page_of, window_of

_PULL_REQUESTS = 50


def verdict_screen(visit: Visit) -> Data:
    question = question_of(visit.fields)

    def screen(snapshot: Snapshot) -> Data:
        data = {"_projects": snapshot.projects}
        if question.pull_request or question.run or question.commit:
            return data | told(verdict_on_jobs(snapshot.database, question))
        window, page = window_of(visit.fields, snapshot.projects, "30"), page_of(visit.fields, _PULL_REQUESTS)
        within = {"since": window.since, "until": window.until, "project": question.project}
        recent = snapshot.database.rows("web/pull_requests", limit=page.size, offset=page.offset, **within)
        return data | {"pull_requests": recent, "window": window, "_page": page}

    return visit.snapshots.read(screen)


def question_of(fields: Fields) -> Question:
    texts = {name: fields.text(name) for name in ("project", "job", "workflow", "run", "commit", "base")}
    return Question(pull_request=fields.number("pr"), at=fields.moment("at"), **texts)


def told(verdict: Verdict) -> Data:
    return {"verdict": formats.as_record(verdict), "_verdict": verdict}
