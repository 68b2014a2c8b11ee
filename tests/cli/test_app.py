import os
import pty
import subprocess
import sys
from pathlib import Path

import click
import pytest

from mining.cli import app
from tests.made_up import OUT_OF_MEMORY, job, write_import

HEAVY = {"deltalake", "duckdb", "hyperscan", "matplotlib", "numpy", "pyarrow", "pydantic", "requests", "sklearn"}


def every_command(command=app.failmine, words=()):
    yield words
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every_command(command.get_command(context, name), (*words, name))


@pytest.mark.parametrize("words", list(every_command()), ids=" ".join)
def test_help_shows_a_line_to_paste(failmine, words):
    after_usage = failmine(*words, "--help").out.split("\n", 1)[1]
    assert " ".join(["failmine", *words]) in after_usage


def test_help_imports_no_heavy_library():
    code = "import sys; from mining.cli.app import invoke; invoke(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not HEAVY & set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("arguments", [["run", "nowhere"], ["top", "--since", "soon"], ["tpo"], ["report", "--send"]])
def test_wrong_usage_exits_2_with_one_line_and_makes_no_lake(failmine, arguments):
    assert failmine(*arguments, code=2).err.count("\n") == 1
    assert not Path("lake").exists()


def test_a_bad_row_is_named_and_all_else_is_mined_and_reported(failmine):
    path = Path(write_import([job("1", OUT_OF_MEMORY)]))
    path.write_text(path.read_text() + "{broken\n")
    outcome = failmine("run", path, code=1)
    assert "documents.jsonl" in outcome.err
    assert "GPU out of memory" in outcome.out
    assert Path(outcome.out.split("Report: ")[1].strip()).is_file()


def test_a_bug_is_one_line_not_a_traceback(failmine, monkeypatch):
    monkeypatch.setattr("mining.pipeline.mine.steps.mine", lambda *args, **kwargs: {}["key"])
    assert failmine("mine", code=1).err == "failmine: unexpected KeyError: 'key' (FAILMINE_DEBUG=1 shows where)\n"


def test_the_demo_will_not_overwrite_someones_configuration(failmine):
    Path("failmine.toml").write_text('lake = "ours"')
    assert "is not the demo's" in failmine("demo", ".", code=2).err


def test_progress_is_drawn_on_a_terminal_only(failmine):
    assert "\x1b" not in failmine("pull", write_import([job("1", OUT_OF_MEMORY)])).err
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([sys.executable, "-m", "mining", "mine"], stderr=terminal, env=environment) as process:
        drawn = b""
        while b"Mined 1 document" not in drawn and b"failmine:" not in drawn:
            drawn += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert (process.returncode, b"Mining documents" in drawn) == (0, True)
