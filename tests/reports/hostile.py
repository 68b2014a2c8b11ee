"""Documents whose every field tries to be markup, a formula or a mention."""

from tests.made_up import job, mine, report

MARKUP = "</pre><img src=x onerror=\"document.title='hit'\"> $$ | [a](javascript:b) <!channel> @here"
FORMULA = "=SUM(1+1)"


def mine_hostile(failmine):
    error = f"RuntimeError: CUDA error: {MARKUP}"
    mine(
        failmine,
        job("1", error, job_name=MARKUP, runner=MARKUP, project=MARKUP, url="javascript:alert(1)"),
        job("2", error, project=MARKUP, created_at="2026-03-05", url='https://ci.example.com/a)b"onclick="x'),
        job("3", project=MARKUP),
        report("4", error, title=MARKUP, url="data:text/html,x", project="{=1+1}", state=MARKUP),
    )
    family_id = failmine.sql("from failures where external_id = '1'")[0]["family_id"]
    failmine("family", "rename", family_id, f"{FORMULA} {MARKUP}")
    failmine("family", "link", family_id, "javascript:alert(2)")
    failmine("family", "assign", family_id, MARKUP)
