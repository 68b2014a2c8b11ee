"""When two runs' logs speak of the same file."""

import pytest

from mining.text.lines import read_log
from mining.verdicts.wordings import Wordings


def has(ours, theirs, **how):
    """Each is the missing path, and then the log's other paths."""
    own, other = ("\n".join(f"cannot open {path}" for path in paths.split()) for paths in (ours, theirs))
    return Wordings(read_log(other)).has(own.partition("\n")[0], Wordings(read_log(own)), **how)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("../src/a.h", "/ci/kiln/src/a.h"),
        ("/ci/mine/data/a.bin /ci/mine/run.py", "/agents/x/main/data/a.bin /agents/x/main/run.py"),
        ("/ci/runner-4/kiln/a.bin", "/ci/runner-17/kiln/a.bin"),
        ("/builds/k3x/2/kiln/a.bin", "/builds/zzq/0/kiln/a.bin"),
        ("/ws/kiln_PR-12/a.bin", "/ws/kiln_main/a.bin"),
        ("/home/ci/pr-3/a.bin /home/ci/.cache/b", "/home/ci/main/a.bin /home/ci/.cache/b"),
        ("/tmp/kiln-a8_kq2xz/a.bin", "/tmp/kiln-pw0vnbde/a.bin"),
        ("out/20260301/a.bin", "out/20260302/a.bin"),
        (r"D:\a\1\s\a.bin", r"D:\a\7\s\a.bin"),
    ],
)
def test_a_folder_that_is_named_after_the_run_makes_no_other_file(ours, theirs):
    assert has(ours, theirs, is_about_file=True)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("cuda/lib/a.so", "rocm/lib/a.so"),
        ("/ci/kiln/gfx942/a.co", "/ci/kiln/gfx950/a.co"),
        ("/ci/kiln/llama-2/a.bin", "/ci/kiln/llama-3/a.bin"),
        ("/ci/kiln/v2/data/a.bin /ci/kiln/run.py", "/ci/kiln/v1/data/a.bin /ci/kiln/run.py"),
        ("/ci/mine/b/a.bin /ci/mine/b/c /ci/mine/run.py", "/ci/main/a/a.bin /ci/main/a/c /ci/main/run.py"),
        ("/ci/b/a.bin /ci/b/c /ci/a/c", "/ci/a/a.bin /ci/a/c"),
        ("/tmp/training/a.bin", "/tmp/sampling/a.bin"),
    ],
)
def test_a_folder_of_the_project_does(ours, theirs):
    assert not has(ours, theirs, is_about_file=True)


def test_where_the_logs_cannot_tell_only_a_line_about_the_file_is_in_doubt():
    paths = "/ci/mine/a.py", "/ci/main/a.py"
    assert has(*paths)
    assert not has(*paths, is_about_file=True)
