from typing import get_args

import pytest

from mining.assets import knowledge
from mining.text.lines import read_log
from mining.traces import telling_lines
from mining.traces.telling_lines import LINES, Kind, kind_of
from tests.extraction.reading import job, primary

NOISE = (
    "Compiling error-chain v0.1.0\nwarning: unable to read the cache\n✓ rejects an invalid grid\n12 passed, 0 failed\n"
)


def travis(*steps):
    template = 'travis_time:start:1\r$ {0}\n{1}\ntravis_time:end:1:duration=1\rThe command "{0}" exited with {2}.\n\n'
    return "".join(template.format(*step) for step in steps) + "Done. Your build exited with 1.\n"


def github(*steps):
    ending = "##[error]Process completed with exit code 1.\n"
    return "".join(f"##[group]Run {run}\n{run}\n##[endgroup]\n{output}\n{ending * code}" for run, output, code in steps)


def told(text):
    failure = primary(job(text))
    return text.split("\n")[failure.trace.error_line - 1] if failure.confidence not in (None, "status_only") else None


# Each is a tool's output, with "»" before the line that an engineer would point at.
OUTPUTS = {
    "git": "Cloning into 'tiles'...\n»fatal: Remote branch next not found in upstream origin",
    "apt": "Reading package lists...\n»E: Unable to locate package libtiles-dev",
    "curl": "»curl: (22) The requested URL returned error: 404 Not Found\ngzip: stdin: unexpected end of file\ntar: Child returned status 1\ntar: Error is not recoverable: exiting now",
    "docker": "Unable to find image 'tiles:9' locally\n»docker: Error response from daemon: pull access denied for tiles.\nSee 'docker run --help'.",
    "shell": "+ nvcc --version\n»./build.sh: line 4: nvcc: command not found",
    "xtrace": "+ '[' 5 -gt 0 ']'\n+ echo stale files found:\n»stale files found:\n+ cat stale.txt\ngrid.py\n+ exit 1",
    "eslint": "/src/grid.js\n»  12:2  error  Unnecessary semicolon  no-extra-semi\n  14:1  error  Missing return  consistent-return\n\n✖ 2 problems (2 errors, 0 warnings)\n\nnpm ERR! code ELIFECYCLE\nnpm ERR! Failed at the tiles@1.0.0 lint script.",
    "flake8": "»./grid.py:8:9: E128 continuation line under-indented\n./grid.py:9:5: F401 'os' imported but unused\nERROR: InvocationError for command flake8 (exited with code 1)\n___ summary ___\nERROR:   lint: commands failed",
    "rubocop": "Offenses:\n\n»lib/grid.rb:1:1: C: Style/Documentation: Missing top-level comment.\nclass Grid\n^^^^^\n\n9 files inspected, 1 offense detected",
    "black": "»would reformat /src/grid.py\nOh no!\n1 file would be reformatted, 8 files would be left unchanged.",
    "checkstyle": "»[ERROR] /src/Grid.java:12: Line is longer than 100 characters. [LineLength]\n[INFO] BUILD FAILURE\n[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
    "bundler": "Fetching gem metadata from the index\n»Gem::InstallError: tiles requires Ruby version >= 3.1.\nAn error occurred while installing tiles (2.0), and Bundler cannot continue.\nMake sure that `gem install tiles` succeeds before bundling.",
    "rake": "rake aborted!\n»Don't know how to build task 'default'\n/gems/rake/exe/rake:27:in `<top (required)>'\n(See full trace by running task with --trace)",
    "automake": "PASS: fill\n»FAIL: grid\nPASS: sum\n# TOTAL: 3\n# FAIL:  1\n# ERROR: 0\nSee ./test-suite.log\nmake[2]: *** [test-suite.log] Error 1",
    "cucumber": "Failing Scenarios:\n»cucumber features/grid.feature:12 # Scenario: Sums its cells\n\n9 scenarios (1 failed, 8 passed)",
    "karma": "»Chrome 75.0 (Linux) Grid sums its cells FAILED\nChrome 75.0 (Linux): Executed 9 of 9 (1 FAILED) (0.1 secs / 0.1 secs)",
    "cpan": "»Can't locate Tiles/Grid.pm in @INC (you may need to install the Tiles::Grid module)\nBEGIN failed--compilation aborted at Makefile.PL line 3.",
    "r": "* checking package dependencies ... ERROR\n»Package required but not available: 'tiles'\n\n* DONE\nStatus: 1 ERROR",
    "lua": "»lua: grid.lua:12: attempt to index a nil value (global 'rows')\nstack traceback:\n\tgrid.lua:12: in main chunk\n\t[C]: in ?",
    "eunit": "»grid_tests: sums_test...*failed*\nin function grid:sum/1 (src/grid.erl, line 12)\n  Failed: 1.  Skipped: 0.  Passed: 8.",
    "cabal": "Resolving dependencies...\n»cabal: Could not resolve dependencies:\n[__0] trying: tiles-1.0 (user goal)",
    "yarn": "[2/4] Fetching packages...\n»error tiles@2.0.0: The engine \"node\" is incompatible with this module.\nerror Found incompatible module\ninfo Visit the docs for documentation about this command.",
    "gofmt": "»diff -u grid.go.orig grid.go\n--- grid.go.orig\n+++ grid.go\n-\treturn  errors.New(\"invalid rows\")\n+\treturn errors.New(\"invalid rows\")",
    "sphinx": "reading sources... [100%] index\n\nWarning, treated as error:\n»/src/docs/index.rst:12:Unknown target name: \"grid\".\nmake: *** [html] Error 2",
    "coverage": "TOTAL   120   30   75%\n»Coverage failure: total of 75 is less than fail-under=90",
    "links": "Checking 9 links\n- ./site/index.html\n»  *  External link https://example.invalid/grid failed: 404 No error\nhtmlproofer 3.9 | Error:  HTML-Proofer found 1 failure!",
    "tensorflow": "»2026-03-01 10:00:00.123456: E tensorflow/core/grid.cc:42] The graph has a cycle\nStep 3 of 9",
    "last words": "Checked 9 manual pages\n»Run 'make docs' to create man/tiles.1",
}  # fmt: skip


@pytest.mark.parametrize("service", [travis, github])
@pytest.mark.parametrize("tool", OUTPUTS)
def test_picks_the_line_that_says_why(tool, service):
    wanted = OUTPUTS[tool].partition("»")[2].partition("\n")[0]
    failed = NOISE + OUTPUTS[tool].replace("»", "")
    steps = ("./setup", "error: no cache yet", 0), ("./check", failed, 1), ("./tidy", "fatal: gone", 0)
    assert told(service(*steps)) == wanted


@pytest.mark.parametrize(
    "text",
    ["", "epoch 1\nepoch 2\n", NOISE, github(("./train", "epoch done\n" * 30 + "starting the next epoch", 1))],
    ids=["empty", "quiet", "noise", "only an exit code"],
)
def test_says_nothing_rather_than_anything(text):
    assert told(text) is None


def test_a_job_with_only_a_status_line_is_not_explained():
    (failure, _) = job(travis(("./train", "epoch\n" * 30, 1))).failures
    assert failure.trace.message == 'The command "./train" exited with 1.'
    assert (failure.is_primary, failure.confidence, failure.identity.category) == (True, "status_only", "unexplained")


@pytest.mark.parametrize(
    "status",
    [
        "error: subprocess-exited-with-error",
        "ERROR: Failed building editable for arrays",
        "error: Cannot build '/store/0a1b-solver-2.1.drv'.",
        "zigbuild: error: some steps failed",
        "ERROR: pkgtool: task 'compile' failed for package tiles-1.0",
        "FATAL: Tests did not pass, giving up",
        "RESULT: FAIL (rc=1)",
    ],
)
def test_any_tools_closing_status_gives_way_to_the_reason_above_it(status):
    reason = "tiles.cfg: unsupported grid version 9"
    assert told(f"{reason}\ncleaning the work folder\n{status}\n") == reason


def test_a_compilers_warning_is_no_reason():
    assert told("grid.h:9:1: warning: anonymous types are an extension\n7 warnings and 1 error generated.\n") is None


def test_a_complaint_long_before_the_end_is_no_reason():
    assert told(github(("./train", "could not open the optional cache\n" + "epoch done\n" * 100, 1))) is None


@pytest.mark.parametrize(
    ("kind", "entry"),
    [(kind, entry) for kind in get_args(Kind) for entry in knowledge(LINES)[kind]],
    ids=lambda value: value["example"] if isinstance(value, dict) else value,
)
def test_each_example_is_of_its_kind(kind, entry):
    lines = read_log(entry["example"])
    assert kind_of(lines.at(1), lines) == kind
    if kind not in ("advice", "noise", "placed_warning", "warning", "complaint", "remark"):
        assert lines.hits(telling_lines._scanner())[0].tolist() == [1], "no trigger finds it"
