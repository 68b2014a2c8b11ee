"""What the interpreter, unittest, rich and pytest really print, read back."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from tests.extraction.reading import functions, job, primary

SUITE = """
import pytest

def helper():
    raise ValueError("bad shape")

def test_raises():
    helper()

class TestGroup:
    @pytest.mark.parametrize("name", ["a - b"])
    def test_compares(self, name):
        assert len(name) == 2

def test_chained():
    try:
        raise RuntimeError("CUDA error: out of memory")
    except RuntimeError as error:
        raise RuntimeError("could not build") from error

def test_passes():
    print("ValueError: only printed")

@pytest.mark.xfail
def test_expected():
    helper()
"""
EXPECTED = {
    "test_it.py::test_raises": "ValueError",
    "test_it.py::TestGroup::test_compares[a - b]": "AssertionError",
    "test_it.py::test_chained": "RuntimeError",
}


def run(folder, source, *arguments, name="test_it.py"):
    (folder / name).write_text(dedent(source))
    environment = {
        "COLUMNS": "120",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PATH": os.environ["PATH"],
        "PYTHONUTF8": "1",
    }
    command = [sys.executable, *(arguments or [name])]
    done = subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return job(done.stdout, conclusion=None)


def by_test(diagnosis):
    return {f.trace.test_id: f.trace.error_type for f in diagnosis.failures if f.role == "cause"}


@pytest.mark.parametrize(
    "options",
    [
        "--tb=auto",
        "--tb=long -l",
        "--tb=short --color=yes",
        "--tb=native",
        "-v -rN",
        "-q",
        "-rA",
        "-p xdist.plugin -n 1",
    ],
)
def test_pytest_styles(tmp_path, options):
    diagnosis = run(tmp_path, SUITE, "-m", "pytest", *options.split())
    assert by_test(diagnosis) == EXPECTED
    assert functions(diagnosis.failures[0])[:2] == ["helper", "test_raises"]
    assert primary(diagnosis).identity.error_code == "runtime:2"


@pytest.mark.parametrize("style", ["line", "no"])
def test_pytest_styles_without_sections(tmp_path, style):
    assert by_test(run(tmp_path, SUITE, "-m", "pytest", f"--tb={style}")) == EXPECTED


def test_pytest_setup_errors_strict_xpass_and_ids_that_span_lines(tmp_path):
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\ndisable_test_id_escaping_and_forfeit_all_rights_to_community_support = true"
    )
    source = """
    import pytest

    @pytest.fixture
    def device():
        raise OSError("no device")

    def test_setup(device): pass

    @pytest.mark.xfail(strict=True, reason="known bug")
    def test_fixed(): pass

    @pytest.mark.parametrize("table", [0], ids=["[[0,\\n 1]]" + "x" * 120])
    def test_table(table):
        raise KeyError("row")
    """
    assert by_test(run(tmp_path, source, "-m", "pytest")) == {
        "test_it.py::test_setup": "OSError",
        "test_it.py::test_fixed": "XPASS(strict)",
        "test_it.py::test_table[[[0,\n 1]]" + "x" * 120 + "]": "KeyError",
    }


@pytest.mark.parametrize(
    ("name", "source", "error_type", "test_id"),
    [
        ("test_it.py", "import not_there", "ModuleNotFoundError", "test_it.py"),
        ("test_it.py", "def broken(:", "SyntaxError", "test_it.py"),
        ("conftest.py", "import not_there", "ModuleNotFoundError", None),
    ],
)
def test_pytest_errors_before_any_test(tmp_path, name, source, error_type, test_id):
    assert by_test(run(tmp_path, source, "-m", "pytest", name=name)) == {test_id: error_type}


def test_a_crash_under_pytest_names_the_running_test(tmp_path):
    source = """
    import os, resource
    def test_dies():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    """
    diagnosis = run(tmp_path, source, "-m", "pytest", "-v")
    assert by_test(diagnosis) == {"test_it.py::test_dies": "Fatal Python error"}
    assert functions(primary(diagnosis))[0] == "test_dies"


def test_unittest(tmp_path):
    source = """
    import unittest
    class Sums(unittest.TestCase):
        def test_add(self):
            "With a docstring."
            self.assertEqual(1, 2)
        def test_divide(self):
            1 / 0
        @unittest.expectedFailure
        def test_mended(self): pass
    """
    assert by_test(run(tmp_path, source, "-m", "unittest")) == {
        "test_it.Sums.test_add": "AssertionError",
        "test_it.Sums.test_divide": "ZeroDivisionError",
        "test_it.Sums.test_mended": "UnexpectedSuccess",
    }


def test_an_exception_group_is_described_by_its_gpu_error(tmp_path):
    source = """
    def caught(error):
        try:
            raise error
        except Exception as raised:
            return raised
    raise ExceptionGroup("two tasks", [caught(ValueError("bad input")), caught(RuntimeError("CUDA error: out of memory"))])
    """
    (failure,) = run(tmp_path, source).failures
    assert (failure.identity.error_code, functions(failure)) == ("runtime:2", ["caught"])
    assert {link.error_type for link in failure.trace.chain} == {"ValueError", "ExceptionGroup"}


def test_rich(tmp_path):
    source = """
    import rich.traceback
    rich.traceback.install(width=200)
    class Overheated(Exception): pass
    def cool():
        raise Overheated("too hot")
    cool()
    """
    (failure,) = run(tmp_path, source).failures
    assert (failure.trace.error_type, failure.trace.message) == ("Overheated", "too hot")
    assert functions(failure) == ["cool", "<module>"]


def test_a_workers_traceback_explains_the_pool(tmp_path):
    source = """
    from concurrent.futures import ProcessPoolExecutor
    def work():
        raise LookupError("no such shard")
    if __name__ == "__main__":
        ProcessPoolExecutor(1).submit(work).result()
    """
    (failure,) = run(tmp_path, source).failures
    assert (failure.trace.message, functions(failure)[0]) == ("no such shard", "work")
