import gc
import json
import os
import shutil
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from mining.cli.app import invoke
from mining.pipeline import building
from mining.warehouse import derived

# As the command line does: collecting garbage is otherwise a fifth of the time that imports take.
gc.set_threshold(100_000)

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# No test may find the developer's own lake, tokens, proxy or cloud account.
for _name in list(os.environ):
    if _name.startswith(("FAILMINE_", "AWS_", "GITHUB_TOKEN", "GH_TOKEN")) or _name.lower().endswith("_proxy"):
        del os.environ[_name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Compiled patterns are kept from one run of the tests to the next, but not in the developer's own cache.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / ".pytest_cache" / "home")
# Output is wrapped to this width, which readline exports to pytest's workers.
os.environ.pop("COLUMNS", None)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        """The output of --format jsonl."""
        return [json.loads(line) for line in self.out.split("\n") if line]


class Failmine:
    """The command line, run in this process in an empty folder, so that its lake is ./lake."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, code=0):
        """Run a command, and hold it to that exit code."""
        self._capsys.readouterr()
        found = invoke([str(argument) for argument in arguments])
        outcome = Outcome(found, *self._capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    def sql(self, query, *arguments):
        return self("sql", query, "--format", "jsonl", *arguments).rows


@pytest.fixture
def failmine(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Failmine(capsys)


@pytest.fixture(autouse=True)
def builds_only_on_request(request, monkeypatch):
    """A lake that is read once or twice is quicker without its build: its readers compute the few tables they need."""
    if not request.node.get_closest_marker("builds"):
        monkeypatch.setattr(building, "reading_views", lambda *_: nullcontext())
        monkeypatch.setattr(derived, "build", lambda database: False)


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    return tmp_path_factory.mktemp("lakes"), {}


@pytest.fixture
def lake_from(failmine, _built):
    """Fills ./lake with `build(failmine)` and gives its result. Each is built once, and then copied."""
    folder, results = _built

    def fill(build):
        if build in results:
            shutil.copytree(folder / f"{build.__module__}.{build.__name__}", "lake")
        else:
            results[build] = build(failmine)
            shutil.copytree("lake", folder / f"{build.__module__}.{build.__name__}")
        return results[build]

    return fill
