import dataclasses
import re
import tomllib
import typing
from pathlib import Path

import pytest

from mining.config import Config, load_config
from mining.errors import UsageError
from mining.records import Limits
from mining.sources.base import Context, Source
from mining.sources.registry import connector_for
from mining.sources.settings import SourceSettings, SourceType

ROOT = Path(__file__).parents[2]


def keys_of(kind, prefix=""):
    for name, hint in typing.get_type_hints(kind).items():
        inner = typing.get_args(hint)[0] if typing.get_origin(hint) is tuple else hint
        yield from keys_of(inner, f"{prefix}{name}.") if dataclasses.is_dataclass(inner) else [prefix + name]


def keys_in(table, prefix=""):
    for name, value in table.items():
        tables = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
        yield from (key for item in tables for key in keys_in(item, f"{prefix}{name}.")) if tables else [prefix + name]


def test_the_starter_works_as_it_is_and_shows_every_key(failmine):
    failmine("init")
    assert load_config() == dataclasses.replace(Config(), lake=str(Path("lake").resolve()))
    uncommented = re.sub(r"(?m)^# (?=\[.*\]$|\w+ = )", "", Path("failmine.toml").read_text())
    assert set(keys_in(tomllib.loads(uncommented))) == set(keys_of(Config))
    Path("failmine.toml").write_text(uncommented)
    assert (load_config().limits, load_config().schedule) == (Limits(), Config().schedule)


def test_init_never_overwrites(failmine):
    failmine("init", "--config", "etc/mine.toml", "--lake", 'a "lake"')
    assert "already there" in failmine("init", "--config", "etc/mine.toml", code=2).err
    assert load_config("etc/mine.toml").lake == str(Path('a "lake"').resolve())


@pytest.mark.parametrize("name", ["arch", "mxnet", "pytorch"])
def test_the_examples_load(name):
    assert load_config(ROOT / "examples" / f"{name}.toml").sources


@pytest.mark.parametrize("kind", typing.get_args(SourceType))
def test_every_type_has_a_connector_and_is_documented(kind):
    place = {"path": ROOT} if kind == "files" else {"url": "http://127.0.0.1"}
    settings = SourceSettings(name="s", type=kind, project="a@b" if kind == "apache_mail" else "a/b", **place)
    assert isinstance(connector_for(settings, Context()), Source)
    assert f"`{kind}`" in (ROOT / "docs" / "sources.md").read_text()


def test_every_key_is_documented():
    page = (ROOT / "docs" / "sources.md").read_text()
    assert not [key for key in keys_of(SourceSettings) if f"`{key}`" not in page]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('type = "github_issues"\nproject = "pytorch"', "must be OWNER/REPO"),
        ('type = "github_issues"\nproject = "a/b"\nbranch = "main"', "nearest valid one is branches"),
        ('type = "github_issues"\nproject = "a/b"\nbranches = "main"', "branches is for CI sources"),
        (f'type = "github_issues"\nproject = "a/b"\ntoken_env = "ghp_{"secret" * 6}"', "never the token itself"),
        ('type = "jenkins"\nproject = "a"', "needs url"),
        ('type = "jenkins"\nproject = "a"\nurl = "ci.example.org"', "must start with https://"),
        ('type = "jenkins"\nproject = "a"\nurl = "https://me:secret@ci.example.org"', "no password"),
        ('type = "buildkite"\nproject = "a/b"\npassing_logs = 5', "from 0 to 1"),
        ('type = "buildkite"\nproject = "a/b"\nparallel_downloads = 0', "from 1 to 64"),
        ('type = "buildkite"\nproject = "a/b"\ntest_reports = 5.5', "test_reports"),
        ('type = "files"', "takes path"),
    ],
)
def test_a_source_that_cannot_work_is_refused(tmp_path, keys, message):
    (tmp_path / "failmine.toml").write_text(f'[[sources]]\nname = "s"\n{keys}')
    with pytest.raises(UsageError, match=message) as raised:
        load_config(tmp_path / "failmine.toml")
    assert "secret" not in str(raised.value)
