from datetime import UTC, datetime

import pytest

from mining.sources.html_text import html_to_text
from mining.sources.threads import thread_of
from tests.files.reading import TRACEBACK, jsonl, read, write, zipped
from tests.trackers.flyspray_pages import task_page

STAMP = "2025-03-04T10:20:30.1234567Z "


def stamped(*lines):
    return "\ufeff" + "".join(f"{STAMP}{line}\n" for line in lines)


SET_UP = stamped("Runner name: 'gpu-7'", "Complete job name: test / cuda (1, 2)")
STEPS = {
    "test  cuda (1, 2)/1_Set up job.txt": SET_UP,
    "test  cuda (1, 2)/10_Post.txt": stamped("cleaning"),
    "test  cuda (1, 2)/2_Run tests.txt": stamped("RuntimeError: CUDA error"),
}
WHOLE = SET_UP + stamped("RuntimeError: CUDA error") + stamped("cleaning")
SYSTEM = {"test  cuda (1, 2)/system.txt": stamped("Requested labels: self-hosted, a100")}


@pytest.mark.parametrize(
    "members",
    [
        {"0_test _ cuda (1, 2).txt": WHOLE, **STEPS},
        {"0_test _ cu.txt": WHOLE, **STEPS},
        {"0_test _ cuda (1, 2).txt": WHOLE},
        STEPS,
    ],
    ids=["both", "shortened name", "whole only", "steps only"],
)
def test_a_github_log_archive_gives_each_job_once(tmp_path, members):
    job = read(write(tmp_path / "logs_1.zip", zipped(members))).only
    assert (job.kind, job.job_name, job.runner) == ("ci_job", "test / cuda (1, 2)", "gpu-7")
    assert job.text == WHOLE[1:]


def test_an_unpacked_log_archive_keeps_the_runner_s_labels(tmp_path):
    members = {"0_test _ cuda (1, 2).txt": WHOLE, "1_lint.txt": stamped("fine"), **STEPS, **SYSTEM}
    for name, text in members.items():
        write(tmp_path / name, text)
    jobs = {job.job_name: job.runner_labels for job in read(tmp_path).documents}
    assert jobs == {"test / cuda (1, 2)": ("self-hosted", "a100"), "lint": ()}


def test_a_job_s_steps_are_those_that_its_files_or_its_column_name(tmp_path):
    start = datetime(2025, 3, 4, 10, 20, 30, 123456, UTC).timestamp()
    job = read(write(tmp_path / "logs_1.zip", zipped({"0_test _ cuda (1, 2).txt": WHOLE, **STEPS, **SYSTEM}))).only
    assert job.steps == (("Set up job", None, start), ("Run tests", None, start), ("Post", None, start))
    printed = "".join(f"lint\t{step}\t{STAMP}fine\n" for step in ("Set up job", "Ruff", "Ruff", "UNKNOWN STEP"))
    job = read(write(tmp_path / "run.log", printed)).only
    assert job.steps == (("Set up job", None, start), ("Ruff", None, start))


def test_the_log_that_gh_prints_gives_each_job_with_its_lines_as_they_are(tmp_path):
    cuda = f"test (cuda)\tSet up job\t\ufeff{STAMP}Runner name: 'gpu-7'\ntest (cuda)\tRun\t{STAMP}boom\nwrapped\tline\n"
    lint = f"test\tUNKNOWN STEP\t{STAMP}fine\n"
    path = write(tmp_path / "run.log", cuda + lint + cuda)
    found = [(job.external_id, job.job_name, job.runner, job.text) for job in read(path).documents]
    assert found == [(f"{path}#test (cuda)", "test (cuda)", "gpu-7", cuda * 2), (f"{path}#test", "test", None, lint)]
    job = read(write(path, lint)).only
    assert (job.external_id, job.job_name, job.created_at.day) == (str(path), "test", 4)


REPORT = '<testsuite><testcase name="t"><failure message="boom"/></testcase></testsuite>\n'


@pytest.mark.parametrize(
    ("names", "reports_of"),
    [
        ("a.log a.xml b.log", {"a.log": 1, "b.log": 0}),
        ("a.log junit-a.xml b.txt b.junit.xml c.xml", {"a.log": 1, "b.txt": 1, "c.xml": 1}),
        ("1/console 1/junit.xml 1/more.xml 2/junit.xml", {"1/console": 2, "2/junit.xml": 1}),
        ("run.log test-reports/py/a.xml other/b.xml", {"run.log": 1, "other/b.xml": 1}),
    ],
)
def test_a_junit_file_beside_its_log_is_part_of_that_job(tmp_path, names, reports_of):
    for name in names.split():
        write(tmp_path / name, REPORT if name.endswith(".xml") else TRACEBACK)
    found = {key.removeprefix(f"{tmp_path}/"): job.text for key, job in read(tmp_path).by_id.items()}
    assert found == {name: TRACEBACK * (not name.endswith(".xml")) + REPORT * n for name, n in reports_of.items()}


def test_a_junit_file_joins_an_imported_job_but_not_a_note(tmp_path):
    for name, text in {"1/a.log": TRACEBACK, "1/a.xml": REPORT, "2/a.txt": "Hi, I see this", "2/a.xml": REPORT}.items():
        write(tmp_path / name, text)
    write(tmp_path / "jobs.jsonl", jsonl({"id": 1, "kind": "ci_job", "path": "1/a.log"}))
    assert [document.text for document in read(tmp_path).documents] == [TRACEBACK + REPORT, "Hi, I see this", REPORT]


def test_other_numbered_files_are_left_alone(tmp_path):
    for name in ("0_night.txt", "night/1_first.txt", "night/2_second.txt"):
        write(tmp_path / name, TRACEBACK)
    assert len(read(tmp_path).documents) == 3


@pytest.mark.parametrize(
    ("case", "conclusion"),
    [
        ('<failure message="boom">trace</failure></testcase></testsuite>', "failure"),
        ("<system-out><![CDATA[<error>handled</error>]]></system-out></testcase></testsuite>", "success"),
        ("<flakyFailure/></testcase></testsuite>", "success"),
        ("<system-out>cut sho", None),
    ],
)
def test_junit_xml_is_a_job(tmp_path, case, conclusion):
    text = f'<?xml version="1.0"?>\n<testsuite timestamp="2025-03-04T10:20:30"><testcase name="t">{case}'
    job = read(write(tmp_path / "report", text)).only
    assert (job.kind, job.conclusion, job.text) == ("ci_job", conclusion, text)
    assert job.created_at == datetime(2025, 3, 4, 10, 20, 30, tzinfo=UTC)


@pytest.mark.parametrize("root", ["testsuite", "html"])
def test_an_entity_reads_no_file(tmp_path, root):
    private = write(tmp_path / "private", "classified")
    text = f'<!DOCTYPE {root} [<!ENTITY e SYSTEM "{private.as_uri()}">]><{root}><p>&e;</p></{root}>'
    assert "classified" not in read(write(tmp_path / "saved", text)).only.text


def test_a_saved_page_keeps_its_address_title_date_and_lines(tmp_path):
    page = f"""<!DOCTYPE html><html><head><title>Crash in
    backward</title><link rel="canonical" href="https://forum.example.org/t/crash/12"><style>p {{}}</style></head>
    <body><script>throw new Error("no")</script><time datetime="2025-03-04T10:20:30Z">March</time>
    <aside class="quote" data-username="ann">RuntimeError: someone else's</aside>
    <table><tr><td>ann</td><td><pre><code>{TRACEBACK.replace('"', "&quot;")}</code></pre></td></tr></table></body></html>"""
    report = read(write(tmp_path / "page.txt", page)).only
    assert (report.kind, report.title, report.thread_id) == (
        "report",
        "Crash in backward",
        "https://forum.example.org/t/12",
    )
    assert report.created_at == datetime(2025, 3, 4, 10, 20, 30, tzinfo=UTC)
    assert report.text.split("\n") == ["March", "ann", *TRACEBACK.splitlines()]


def test_a_saved_console_is_a_job(tmp_path):
    page = f"<html><body><pre>Started by timer\n{TRACEBACK}Finished: FAILURE</pre></body></html>"
    assert read(write(tmp_path / "console.html", page)).only.kind == "ci_job"


@pytest.mark.parametrize("markup", ["", "<", "<!-- only -->", "\ud800\0", "<?xml version='1.0' encoding='x'?><p>"])
def test_no_markup_is_an_error(markup):
    assert len(html_to_text(markup)) < 5


def test_deep_markup_keeps_its_text():
    assert "CUDA error" in html_to_text("<div>" * 1500 + "CUDA error")


@pytest.mark.parametrize("layout", ["0.9", "1.0"])
def test_a_saved_flyspray_task_gives_each_post(tmp_path, layout):
    page = task_page("https://bugs.example.org", 77, layout=layout, closed=("Duplicate", "FS#70"), comments=["Me too"])
    description, comment = read(write(tmp_path / "77.html", page)).documents
    assert (description.origin, description.external_id) == ("flyspray:bugs.example.org", "77")
    assert (description.title, description.text) == ("[torch] crash 77", TRACEBACK.strip())
    assert description.created_at == datetime(2023, 2, 21, 8, 20, tzinfo=UTC)
    assert (description.labels, description.state, description.resolution) == (
        ("Bug Report", "High"),
        "closed",
        "duplicate",
    )
    assert description.duplicate_of == "https://bugs.example.org/task/70"
    assert (comment.text, comment.url) == ("Me too", "https://bugs.example.org/task/77#comment771")
    assert comment.created_at == datetime(2023, 2, 22, 7, 38, tzinfo=UTC)
    assert comment.thread_id == description.thread_id == "https://bugs.example.org/task/77"


@pytest.mark.parametrize("as_link", [False, True])
def test_a_moved_task_is_one_thread_with_its_new_issue(tmp_path, as_link):
    url = "https://gitlab.example.org/packaging/packages/python-torch/-/issues/12"
    closing = f'<a href="{url}">{url}</a>' if as_link else url
    task = read(
        write(tmp_path / "5", task_page("https://bugs.example.org", 5, closed=("Moved", closing), comments=["Hm"]))
    )
    assert {(post.thread_id, post.duplicate_of, post.resolution) for post in task.documents} == {(url, url, "moved")}


def test_tasks_of_an_unknown_site_are_keyed_by_file(tmp_path):
    for folder in ("a", "b"):
        write(tmp_path / folder / "5.html", task_page("", 5, comments=["Me too"]))
    posts = read(tmp_path).documents
    assert (len({post.document_id for post in posts}), len({post.thread_id for post in posts})) == (4, 2)


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "https://github.com/o/r/issues/7",
            "http://www.GitHub.com/O/R/pull/7/files#r1",
            "https://api.github.com/repos/o/r/issues/7",
        ],
        ["https://gl.example/G/p/-/issues/7", "https://gl.example/G/p/-/work_items/7#note_3"],
        ["https://j.example/jira/browse/AB-7", "https://j.example/jira/browse/AB-7?focusedCommentId=1#comment-1"],
        ["https://b.example/show_bug.cgi?id=7", "https://b.example:443/show_bug.cgi?format=x&id=7#c2"],
        [
            "https://f.example/task/7",
            "https://f.example/index.php?do=details&task_id=7",
            "https://f.example/task/7.html",
        ],
        ["https://d.example/t/7", "https://d.example/t/some-title/7/3?u=ann", "https://d.example/t/7/3"],
        ["https://x.example/view?bug=7", "https://user:secret@x.example/view/?bug=7&utm_source=mail#comment2"],
        ["https://x.example#/bug/7", "https://x.example/#/bug/7"],
    ],
)
def test_every_address_of_a_thread_has_one_spelling(spellings):
    assert {thread_of(url) for url in spellings} == {spellings[0]}
    assert thread_of(spellings[0].replace("7", "8")) != spellings[0]


@pytest.mark.parametrize("url", [None, "", "n/a", "javascript:alert(1)", "http://[broken"])
def test_what_is_no_address_gives_no_thread(url):
    assert thread_of(url) is None
