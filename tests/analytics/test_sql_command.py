import io
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from mining.warehouse import catalog


@pytest.fixture
def lake(failmine, story):
    """A copy of the story at ./lake."""
    return Path(shutil.copytree(story, "lake")).absolute()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_view_or_a_named_query_can_be_asked_for_by_name(failmine, lake):
    assert failmine.sql("family_aliases") == [{"old_family_id": "zz-retired", "family_id": "aa-oom"}]
    assert [row["hours_lost"] for row in failmine.sql("Hours-Lost", "-p", "since=2026-02-09")] == [5]
    assert "did you mean hours_lost" in failmine("sql", "hour_lost", code=2).err


def test_a_query_finds_the_views_however_it_spells_them(failmine, lake):
    assert failmine.sql('select count(*) as n from main."FAMILY_ALIASES", (from stored.pulls limit 1)') == [{"n": 1}]
    listed = {row["name"] for row in failmine.sql("show tables")}
    assert listed == {*(view.name for view in catalog.public_views()), *catalog.named_queries()}


def test_a_parameter_is_a_value_and_never_sql(failmine, lake):
    text = "x'; drop view jobs; --"
    assert failmine.sql("select $a as a, 2 > $N as b", "-p", f"a={text}", "-p", "n=1") == [{"a": text, "b": True}]
    assert failmine.sql("select $family as id", "-p", "family=zz") == [{"id": "aa-oom"}]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["select nothing from jobs"], 'Binder Error: Referenced column "nothing"'),
        (["selec 1"], "Parser Error"),
        (["select 'a'::int"], "Conversion Error"),
        (["from nowhere"], "nowhere does not exist"),
        ([" "], "the query is empty"),
        (["missing.sql"], "no file missing.sql"),
        (["select $a"], "--param a=VALUE"),
        (["hours_lost", "-p", "when=7d"], "it takes project, since, until"),
        (["hours_lost", "-p", "since=soon"], "not a date"),
        (["hours_lost", "-p", "since"], "NAME=VALUE"),
        (["select 1", "--out", "rows.xyz"], "cannot tell a format"),
        (["select 1", "--out", "."], "is not one"),
        (["select 1", "--out", "s3://bucket/rows.csv"], "local path"),
    ],
)
def test_a_mistake_is_named_and_exits_2(failmine, lake, arguments, said):
    assert said in failmine("sql", *arguments, code=2).err


@pytest.mark.parametrize(
    "query",
    [
        "copy (select 1) to '{file}'",
        "select 1; /* a comment */ COPY jobs TO '{lake}/new.parquet'",
        "explain analyze copy (select 1) to '{file}'",
        "explain (analyze) attach '{lake}/new.duckdb'",
        "prepare p as copy (select 1) to '{file}'; execute p",
        "attach '{lake}/new.duckdb'",
        "export database '{lake}/dump'",
        "set log_query_path = '{file}'",
        "pragma profiling_output = '{file}'",
        "from \"enable_logging\" (storage = 'file', storage_path = '{lake}')",
        "from query('from enable_' || 'logging(storage_path = ''{lake}'')')",
        "create persistent secret s (type http)",
        "install httpfs",
        "delete from failures",
        "update stored.documents set title = 'x'",
    ],
)
def test_no_statement_changes_the_lake(failmine, lake, query):
    before = contents(lake)
    failmine("sql", query.format(lake=lake, file=next(lake.glob("documents/*.parquet"))), code=2)
    assert contents(lake) == before


def test_out_cannot_write_into_the_lake_even_through_a_link(failmine, lake):
    Path("link").symlink_to(lake)
    for path in ("lake/failures/x.parquet", "link/x.csv"):
        assert "inside the lake" in failmine("sql", "select 1", "--out", path, code=2).err


def test_words_of_writing_are_harmless_in_text_and_a_session_has_tables_of_its_own(failmine, lake):
    query = "create table t as select 'é copy x to y; attach' as a, 1 as copy; set variable v = 2; -- query(\nfrom t"
    assert failmine.sql(query) == [{"a": "é copy x to y; attach", "copy": 1}]
    assert "Aggregate" in failmine("sql", "explain analyze select count(*) from family_aliases").out


def test_columns_of_one_name_are_both_kept(failmine, lake):
    assert failmine.sql("select 1 as a, 2 as a") == [{"a": 1, "a_1": 2}]


def test_rows_are_saved_in_the_format_of_the_suffix(failmine, lake):
    query = "select '=1+1' as a, $n::int as n from range(5000);"
    for name in ("rows.csv", "rows.JSON", "new/rows.parquet"):
        assert failmine("sql", query, "-p", "n=3", "--out", name).out == ""
    assert Path("rows.csv").read_text().splitlines()[:2] == ["a,n", "'=1+1,3"]
    assert (
        json.loads(Path("rows.JSON").read_text())
        == pq.read_table("new/rows.parquet").to_pylist()
        == [{"a": "=1+1", "n": 3}] * 5000
    )


def test_a_query_that_fails_leaves_the_earlier_file_as_it_was(failmine, lake):
    Path("rows.csv").write_text("earlier")
    failmine("sql", "select if(range < 9000, 1, error('late')) from range(9999)", "--out", "rows.csv", code=2)
    assert Path("rows.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["lake", "rows.csv"]


def test_a_file_of_sql_is_read_as_an_editor_saves_it(failmine, lake):
    Path("mine.sql").write_text("-- mine\r\nselect count(*) as n\r\nfrom family_aliases;\r\n", encoding="utf-16")
    assert failmine.sql("mine.sql") == [{"n": 1}]


def test_a_damaged_lake_is_not_the_querys_fault(failmine, lake):
    next(lake.glob("failures/*.parquet")).write_bytes(b"damaged")
    for command in (["sql", "from failures"], ["top"], ["export"]):
        assert "failmine verify" in failmine(*command, code=1).err


def test_a_damaged_page_is_not_the_querys_fault(failmine, lake):
    path = next(lake.glob("failures/*.parquet"))
    # The first page's header now opens with a type that Thrift does not have.
    path.write_bytes(b"PAR1\x1e" + path.read_bytes()[5:])
    assert "failmine verify" in failmine("sql", "from stored.failures", code=1).err


def test_list_needs_no_lake(failmine):
    listed = failmine("sql", "--list").out
    assert all(name in listed for name in ("family_weeks", *catalog.named_queries()))


def test_a_script_from_a_pipe_stops_at_its_first_mistake(failmine, lake, monkeypatch):
    script = (
        "select ';\n' as a;\n\n-- next\nfamily_aliases\n.format csv\nselect 2\n as b; -- two\nselect nothing;\nselect 3"
    )
    monkeypatch.setattr(sys, "stdin", io.StringIO(script))
    out = failmine("sql", "--format", "jsonl", code=2).out
    assert out.splitlines() == ['{"a": ";\\n"}', '{"old_family_id": "zz-retired", "family_id": "aa-oom"}', "b", "2"]


def test_the_shell_goes_on_after_a_mistake(lake):
    ours, theirs = pty.openpty()
    os.write(ours, b"select nothing;\n.bad\n.columns ranking\nselect 6 * 7\n;\n.quit\n")
    command = [sys.executable, "-c", "from mining.cli import main; main()", "sql"]
    done = subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=120, check=True)
    os.close(ours)
    os.close(theirs)
    assert "Binder Error" in done.stderr
    assert "cannot do .bad" in done.stderr
    assert "95% interval" in done.stdout
    assert "42" in done.stdout


def test_a_named_query_can_be_selected_from_with_or_without_its_parameters(failmine, lake):
    assert failmine.sql("from hours_lost") == failmine.sql("hours_lost") != []
    until = ("-p", "until=2026-W04")
    assert failmine.sql("from hours_lost", *until) == failmine.sql("hours_lost", *until) != failmine.sql("hours_lost")
    assert failmine.sql("select distinct family_id from family_history", "-p", "family=cc") == [
        {"family_id": "cc-returned"}
    ]
    assert failmine.sql("create table muted as select 1 as mine; from muted") == [{"mine": 1}]


def test_an_export_opens_in_stock_duckdb_and_agrees_with_the_lake(failmine, lake):
    failmine("export", "it's here")
    folder = Path("it's here")
    views = {view.name for view in catalog.public_views()}
    assert {path.stem for path in folder.iterdir()} == {"failmine", *views, *catalog.named_queries()}
    config = {"autoload_known_extensions": False, "enable_external_access": False}
    with duckdb.connect(folder / "failmine.duckdb", read_only=True, config=config) as database:
        bare = database.sql("select table_name from duckdb_columns() where not internal and comment is null").fetchall()
        assert views.isdisjoint(name for (name,) in bare)
        assert database.sql("select family_id from muted").fetchall() == [("hh-muted",)]
        assert database.sql("select text from documents where text is not null").fetchall() == [("It crashes",)]
        ranking = database.sql("select family_id, rate from ranking order by all").fetchall()
    assert ranking == [tuple(row.values()) for row in failmine.sql("select family_id, rate from ranking order by all")]
    assert [{"n": pq.read_table(folder / "jobs.parquet").num_rows}] == failmine.sql("select count(*) as n from jobs")

    failmine("export", "--out", folder, "--no-text")
    assert set(pq.read_table(folder / "documents.parquet")["text"].to_pylist()) == {None}


def test_an_export_goes_neither_into_the_lake_nor_onto_a_file(failmine, lake):
    Path("file").touch()
    assert "inside the lake" in failmine("export", "lake/copy", code=2).err
    assert "cannot write in" in failmine("export", "file", code=2).err
