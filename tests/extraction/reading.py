from pathlib import Path

from mining.diagnosis.diagnose import diagnose
from mining.records import Document

FIXTURES = sorted((Path(__file__).parent / "fixtures").iterdir())


def job(text, conclusion="failure", **options):
    document = Document(origin="t", external_id="1", kind="ci_job", project="p", text=text, conclusion=conclusion)
    return diagnose(document, **options)


def report(text, title=None):
    return diagnose(Document(origin="t", external_id="1", kind="report", project="p", text=text, title=title))


def fixture(name):
    return next(path for path in FIXTURES if path.stem == name).read_text(encoding="utf-8")


def primary(diagnosis):
    (found,) = (failure for failure in diagnosis.failures if failure.is_primary)
    return found


def roles(diagnosis):
    return [(failure.trace.error_line, failure.role) for failure in diagnosis.failures]


def functions(failure):
    return [frame.function for frame in failure.trace.frames]


def traceback(error, function="step"):
    return f'Traceback (most recent call last):\n  File "/srv/lab/run.py", line 4, in {function}\n    go()\n{error}\n'
