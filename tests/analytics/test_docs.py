import re
import shlex

from scripts.write_docs import DOCS


def test_every_command_in_the_pages_on_sql_and_rankings_runs(failmine, story, monkeypatch):
    monkeypatch.setenv("FAILMINE_LAKE", str(story))
    pages = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("sql.md", "rankings.md"))
    commands = re.findall(
        r'^failmine ((?:[^"\n]|"[^"]*")+)', "".join(re.findall(r"```sh\n(.*?)```", pages, re.S)), re.M
    )
    assert len(commands) > 10
    for command in commands:
        failmine(*shlex.split(command.replace("3f2a", "aa"), comments=True))
