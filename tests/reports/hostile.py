"""Documents whose every field tries to be markup, a formula or a mention."""

from tests.made_up import job, report

MARKUP = "</pre><img src=x onerror=\"document.title='hit'\"> $$ | [a](javascript:b) <!channel> @here"
FORMULA = "=SUM(1+1)"
_ERROR = f"RuntimeError: CUDA error: {MARKUP}"
DOCUMENTS = [
    job("1", _ERROR, job_name=MARKUP, runner=MARKUP, project=MARKUP, url="javascript:alert(1)"),
    job("2", _ERROR, project=MARKUP, created_at="2026-03-05", url='https://ci.example.com/a)b"onclick="x'),
    job("3", project=MARKUP),
    report("4", _ERROR, title=MARKUP, url="data:text/html,x", project="{=1+1}", state=MARKUP),
]


def corrections(family_id):
    changes = {"rename": f"{FORMULA} {MARKUP}", "link": "javascript:alert(2)", "assign": MARKUP}
    return [["family", action, family_id, value] for action, value in changes.items()]
