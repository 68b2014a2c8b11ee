"""A log that says more than its witness's is not excused, whatever tool printed it."""

import re

import pytest

from mining.assets import knowledge
from tests.made_up import traceback
from tests.verdicts.history import at, mined, proposed, trunk
from tests.verdicts.logs import step

SPILLS = "ERROR: kernel gemm_f16 spills 48 registers"
UNDECLARED = ("src/a.cpp:41:3: error: use of undeclared identifier 'glaze'", "   41 |   glaze();", "      |   ^")
STOPPED = "ninja: build stopped: subcommand failed."
COMPILING = "ERROR: /src/kiln/BUILD:4:11: Compiling src/a.cpp failed: (Exit 1): clang failed"
SHUFFLE = "src/{}.hip:4:9: error: no matching function for call to '__shfl_sync'"
GO = ("--- FAIL: TestLease (0.01s)", "    lease_test.go:12: got 3 devices, want 4")
LABEL = "docs/api.rst:41: WARNING: undefined label: 'streams'"
STRICT = "build finished with problems, {} (with warnings treated as errors)."
WEIGHTS = "RuntimeError: Errors in loading the weights:\n\tMissing keys in the file: scale"
NOT_FOUND = "requests.exceptions.HTTPError: 404 Client Error: Not Found for url: https://hub.example/kiln/{}"
UNDEFINED = ("Undefined symbols for architecture arm64:", '  "_init", referenced from:', "      _main in main.o")
LINKED = "ld: symbol(s) not found for architecture arm64"
DIFF = ("diff --git a/a.cu b/a.cu", "--- a/a.cu", "+++ b/a.cu", "@@ -4,1 +4,1 @@", "-  return  1;", "+  return 1;")


def asserted(statement, *plugins):
    head = ("=== test session starts ===", "=== FAILURES ===", "____ test_sum ____", "", "    def test_sum():")
    report = (f">       {statement}", "E       assert 3 == 4", "", "tests/test_a.py:7: AssertionError", *plugins)
    summary = ("=== short test summary info ===", "FAILED tests/test_a.py::test_sum - assert 3 == 4")
    return (*head, *report, *summary, "=== 1 failed, 8 passed in 1.20s ===")


def ranks(*numbers):
    return [f"[rank{rank}]: {line}" for rank in numbers for line in traceback("ValueError: no heads").splitlines()]


def by_gcc(argument, line=9):
    heading = f"src/k.h: In instantiation of 'void run() [with T = {argument}]':"
    return (heading, f"src/a.cpp:{line}:6:   required from here", *STATIC)


def by_clang(argument):
    return (*STATIC, f"src/a.cpp:9:6: note: in instantiation of 'run<{argument}>' requested here")


def by_nvcc(argument):
    return ("src/k.cuh(4): error: static assertion failed", f'    detected during instantiation of "run<{argument}>"')


def in_section(name):
    return (
        "-" * 79,
        "pool grows",
        f"  {name}",
        "-" * 79,
        "t/a.cpp:3",
        "." * 79,
        "",
        "t/a.cpp:9: FAILED:",
        "  CHECK( ok )",
        "",
    )


def raised(error, *frames, workspace="/ci/main"):
    stack = (f'  File "{workspace}/{file}", line 7, in run\n    {code}' for file, code in frames or [("t.py", "go()")])
    return ("Traceback (most recent call last):", *stack, error.format(workspace))


def missing(path, **where):
    return raised(f"FileNotFoundError: [Errno 2] No such file or directory: '{path}'", **where)


def by_eslint(file):
    return ("", file, "  3:7  error  'rows' is not defined  no-undef", "", "✖ 1 problem (1 error, 0 warnings)")


def overflowed(caller):
    stack = ("    #0 0x55f8dc11e3 in read_at(int) /ci/a.cpp:1", f"    #1 0x55f8dc1204 in {caller}(int) /ci/a.cpp:2")
    return ("==15==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000020", *stack)


def traced(layout):
    trace = ("Google Test trace:", f"t.cpp:5: layout {layout}")
    return ("[ RUN      ] Conv.Runs", "t.cpp:6: Failure", "Failed", *trace, "[  FAILED  ] Conv.Runs (0 ms)")


def chained(key):
    link = ("", "The above exception was the direct cause of the following exception:", "")
    return (*raised(f"KeyError: '{key}'"), *link, *raised("RuntimeError: the build has no valid settings"))


def by_boost(context):
    check = 't.cpp(6): error: in "fits": check fits(arch) has failed'
    return (check, "Failure occurred in a following context:", f"    {context}", "")


def example(call):
    return ('File "ops.py", line 5, in ops.cdiv', "Failed example:", f"    {call}", "Expected:", "    3", "Got nothing")


def differing(*lines):
    return asserted("assert info == known")[:7] + tuple(f"E         {line}" for line in lines) + SIZE[7:]


def by_mocha(*changed):
    diff = ("+ actual - expected", "", *(f"    {name}: 256," for name in "abcdefghijklm"), *changed)
    error = "      AssertionError: Expected values to be equal:"
    return ("  1) limits:", error, *diff, "      at Context.<anonymous> (t.js:5:28)", "      at run (t.js:1:2)")


STATIC = ("src/k.h:4:3: error: static assertion failed", "    4 |   static_assert(ok<T>);", "      |   ^")
NO_GLAZE, LOAD = "KeyError: 'glaze'", ("kiln/load.py", "return table[name]")
SIZE = asserted("assert pool.size == 4")
ARCH = "{'arch': 75} != {'arch': 80}"
TRUNK = {
    "script": (SPILLS, "Ended on Fri Oct 31 11:45:15 (Exit Code: 1)"),
    "ninja": ("FAILED: src/a.cpp.o", *UNDECLARED, STOPPED),
    "bazel": (COMPILING, *UNDECLARED),
    "hipcc": (SHUFFLE.format("sum"),),
    "go": (*GO, "FAIL"),
    "sphinx": (LABEL, STRICT.format("1 warning")),
    "diff": DIFF,
    "pytest": SIZE,
    "ld": (*UNDEFINED, LINKED),
    "files": (*SIZE, "test_a 1/1 failed!"),
    "ranks": ranks(0),
    "launch": (traceback("RuntimeError: launch failed with code 3"),),
    "weights": (traceback(WEIGHTS),),
    "download": (traceback(NOT_FOUND.format("tiny")),),
    "gcc": by_gcc("Tile<64>"),
    "clang": by_clang("fp8"),
    "nvcc": by_nvcc("fp8"),
    "catch2": in_section("on the host"),
    "missing": missing("{}/models/tiny/config.json"),
    "temporary": missing("/tmp/kiln-a8_kq2xz/pytest-3/training/a.bin"),
    "eslint": by_eslint("/ci/main/web/grid/index.js"),
    "asan": overflowed("gather"),
    "gtest": traced("NHWC"),
    "chain": chained("toolkit"),
    "boost": by_boost("arch gfx90a"),
    "doctest": example("cdiv(5, 2)"),
    "items": differing(ARCH, "x: array([1.5, 2.5, 3.5], dtype=float16)"),
    "loop": (*raised(NO_GLAZE), "1 example(s) did not finish"),
    "traced": ("+ ./pack --port 29511 /tmp/tmp.hKbNxDkqoR", *raised(NO_GLAZE)),
    "waited": raised("TimeoutError: no reply", ("t.py", "chat()")),
    "full": raised("OverflowError: the cache is full"),
    "assembler": ("kasm stop : flash_fwd wants too much shared memory", SPILLS),
    "list": (SPILLS, *["Test case is over"] * 6, "Not as expected:", "    subgroup.vote"),
    "mocha": by_mocha("+   z: 32"),
    "examples": raised(NO_GLAZE, ("examples/train.py", "main()"), LOAD),
}
FAULTS = {
    "a line beside an unknown tool's error": ("script", (*TRUNK["script"], "scan_i32 is absent from the manifest")),
    "the same words about other code": ("ninja", [line.replace("glaze()", "fire(glaze)") for line in TRUNK["ninja"]]),
    "a silent target": ("bazel", (*TRUNK["bazel"], "ERROR: /src/BUILD:3:8: Executing genrule //:ops failed: (Exit 2)")),
    "a kernel's error in a second file": ("hipcc", (SHUFFLE.format("sum"), SHUFFLE.format("scan"))),
    "a test's second check": ("go", (*GO, "    lease_test.go:19: the lease was kept", "FAIL")),
    "a second warning": ("sphinx", (LABEL, "docs/new.rst: WARNING: in no toctree", STRICT.format("2 warnings"))),
    "the same hunk in a second file": ("diff", (*DIFF, *(line.replace("a.cu", "b.cu") for line in DIFF))),
    "a second hunk": ("diff", (*DIFF, "@@ -9,1 +9,1 @@", "-  int  rows;", "+  int rows;")),
    "another assertion": ("pytest", asserted("assert pool.devices == 4")),
    "a plugin's verdict": ("pytest", asserted("assert pool.size == 4", "FAIL Required test coverage not reached.")),
    "a tool after the tests": ("pytest", (*SIZE, "libkiln.so exports a private symbol")),
    "a second symbol": ("ld", (*UNDEFINED, '  "_stop", referenced from:', "      _main in main.o", LINKED)),
    "a second file of tests": ("files", (*TRUNK["files"], "test_nn 1/2 failed!")),
    "another code": ("launch", (traceback("RuntimeError: launch failed with code 7"),)),
    "a longer message": ("weights", (traceback(f"{WEIGHTS}\n\tUnexpected keys in the file: bias"),)),
    "another address": ("download", (traceback(NOT_FOUND.format("tinny")),)),
    "another template argument": ("gcc", by_gcc("Tile<128>")),
    "another template argument, in a note": ("clang", by_clang("fp16")),
    "another template argument, indented": ("nvcc", by_nvcc("fp16")),
    "another section": ("catch2", in_section("on the device")),
    "a line with a word of the test's name": ("catch2", (*TRUNK["catch2"], "ERROR: the cache grows without end")),
    "a second section": ("catch2", (*TRUNK["catch2"], *in_section("on the device"))),
    "the same name in another folder": ("missing", missing("{}/models/large/config.json")),
    "that in another workspace too": ("missing", missing("{}/other/tiny/config.json", workspace="/ci/pr-a")),
    "that besides the known one": ("missing", (*TRUNK["missing"], *missing("{}/models/large/config.json"))),
    "another folder in a temporary one": ("temporary", missing("/tmp/kiln-a8_kq2xz/pytest-3/sampling/a.bin")),
    "a file of the same name": ("eslint", by_eslint("/ci/main/web/queue/index.js")),
    "another caller in a native stack": ("asan", overflowed("scatter")),
    "another trace": ("gtest", traced("CHWN")),
    "another root of a chain": ("chain", chained("arch")),
    "another context": ("boost", by_boost("arch gfx942")),
    "another example": ("doctest", example("cdiv(4, 2)")),
    "a second item that differs": ("items", differing(ARCH, "{'warp': 64} != {'warp': 32}")),
    "a formatter before the compiler": ("ninja", ("Diff in src/a.rs:1:", "-fn  a() {}", "+fn a() {}", *TRUNK["ninja"])),
    "a larger count": ("loop", (*raised(NO_GLAZE), "2 example(s) did not finish")),
    "a timeout in another call": ("waited", raised("TimeoutError: no reply", ("t.py", "embed()"))),
    "another type": ("full", raised("PermissionError: the cache is full")),
    "the same error from another call": ("loop", (*raised(NO_GLAZE, ("t.py", "stop()")), *TRUNK["loop"])),
    "another name beside an unknown error": ("assembler", [line.replace("fwd", "bwd") for line in TRUNK["assembler"]]),
    "another entry of a list": ("list", (*TRUNK["list"][:-1], "    subgroup.shuffle")),
    "a second field of a diff": ("mocha", by_mocha("+   y: 128", "+   z: 32")),
    "the same test in a second run": ("pytest", (*SIZE, *SIZE)),
    "a bad word of an earlier tool": ("pytest", ("  dead  link.html", *SIZE)),
    "another script": ("examples", (*TRUNK["examples"], *raised(NO_GLAZE, ("examples/serve.py", "main()"), LOAD))),
    "another number in the assertion": ("pytest", asserted("assert pool.size == 5")),
    "a result in a table": ("bazel", ("3/9 kiln:scan   TIMEOUT   30.0s", *TRUNK["bazel"])),
}
WARNING = "src/z.cpp:3:7: warning: unused variable 'n' [-Wunused-variable]"
HARMLESS = {
    "another day": ("script", (SPILLS, "Ended on Sat Nov  1 09:05:11 (Exit Code: 1)")),
    "other line numbers": ("ninja", [line.replace("41", "47") for line in TRUNK["ninja"]]),
    "parallel work": ("ninja", (*TRUNK["ninja"][:-1], "[9/90] Linking CXX library libz.a", WARNING, STOPPED)),
    "a call on another line": ("gcc", by_gcc("Tile<64>", line=12)),
    "a warning in another function": ("gcc", ("src/k.h: In function 'void z()':", WARNING, *TRUNK["gcc"])),
    "that below the error": ("gcc", (*TRUNK["gcc"], "src/z.cpp: In function 'void z()':", WARNING)),
    "another workspace": ("missing", missing("{}/models/tiny/config.json", workspace="/agents/b/pr-a")),
    "another temporary folder": ("temporary", missing("/tmp/kiln-pw0vnbde/pytest-12/training/a.bin")),
    "other values": (
        "items",
        differing(ARCH, "x: array([1.5, -2.5,", "    nan], dtype=float16)", "4.9e-324+0.0e+000j])", "got: b'a'"),
    ),
    "other lines around a diff": ("diff", (*DIFF[:3], "@@ -3,2 +3,2 @@", " // The rows are summed.", *DIFF[4:])),
    "a long warning": ("clang", (*TRUNK["clang"], WARNING, "  the variable is never read after this")),
    "another command line": ("traced", ("+ ./pack --port 41200 /tmp/tmp.WWcvqaXbLe", *raised(NO_GLAZE))),
    "a command beside an error": ("script", ("cc -shared graph.o -o libz.so", *TRUNK["script"])),
    "a trace below a diff": ("diff", (*DIFF, "+ ./upload 12 /tmp/logs/a")),
    "more ranks": ("ranks", ranks(0, 1, 3)),
    "narration": ("pytest", (*SIZE, "Uploading the reports", "Removed 3 containers")),
    **{f"nothing, in {name}": (name, lines) for name, lines in TRUNK.items()},
}


FULL_DISK = step("./pack.sh", traceback("OSError: [Errno 28] No space left on device"))


def logged(lines):
    return step("./ci.sh", *lines)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    jobs = [job for name, lines in TRUNK.items() for job in trunk(name, range(1, 4), [2, 3], logged(lines))]
    jobs += trunk("outage", range(1, 4), [2, 3], logged(by_gcc("fp8")) + FULL_DISK)
    jobs.append(proposed("pytest", 1, 5, logged(FAULTS["a tool after the tests"][1]), base=3))
    with mined(tmp_path_factory.mktemp("unseen"), {"kiln": jobs}) as lake:
        yield lake


@pytest.mark.parametrize("name", [*FAULTS, *HARMLESS])
def test_only_a_harmless_difference_is_excused(lake, name):
    job, lines = (FAULTS | HARMLESS)[name]
    assert (lake.judge(logged(lines), job=job, at=at(4)).answer == "excused") == (name in HARMLESS)


def test_an_outage_beside_a_known_error_hides_no_difference_in_that(lake):
    def answer(argument):
        return lake.judge(logged(by_gcc(argument)) + FULL_DISK, job="outage", at=at(4)).answer

    assert (answer("fp8"), answer("fp16")) == ("excused", "unknown")


def test_the_verdict_on_a_stored_job_quotes_the_line(lake):
    verdict = lake.judge(pull_request=1)
    assert [finding.label for finding in verdict.findings] == ["unknown", "broken_on_trunk"]
    assert verdict.findings[0].example.job.unaccounted.endswith('"libkiln.so exports a private symbol"')


@pytest.mark.parametrize(("pattern", "example"), knowledge("verdicts/data/closing_lines.toml")["asides"])
def test_each_aside_is_found_in_its_example(pattern, example):
    assert re.search(pattern, example)
