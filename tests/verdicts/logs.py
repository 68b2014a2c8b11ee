"""Made-up logs."""


def pytest_log(failures):
    """From each failed test's name to its error, or to its error and the function that raised it."""
    lines = ["=" * 20 + " test session starts " + "=" * 20, "collected 50 items", ""]
    lines += [f"tests/test_ops.py {'F' * len(failures):.<50} [100%]", "", "=" * 20 + " FAILURES " + "=" * 20]
    summary = ["=" * 20 + " short test summary info " + "=" * 20]
    for name, failure in failures.items():
        error, function = (failure, None) if isinstance(failure, str) else failure
        lines += [f"{'_' * 20} {name} {'_' * 20}", f"tests/test_ops.py:9: in {name}", "    check()"]
        lines += [f"kiln/ops.py:7: in {function}", "    step()"] if function else []
        lines.append(f"E   {error}")
        summary.append(f"FAILED tests/test_ops.py::{name} - {error}")
    totals = f"{'=' * 20} {len(failures)} failed, {50 - len(failures)} passed in 3.21s {'=' * 20}"
    return "\n".join([*lines, *summary, totals, ""])


def step(command, *lines):
    """A step of GitHub Actions that failed."""
    opening = [f"##[group]Run {command}", command, "shell: /usr/bin/bash -e {0}", "##[endgroup]"]
    return "\n".join([*opening, *lines, "##[error]Process completed with exit code 1.", ""])


def compiled(*errors, file="fire.cpp"):
    found = [f"../src/{file}:{10 + n}:5: error: {error}" for n, error in enumerate(errors)]
    command = f"/usr/bin/c++ -o src/{file}.o -c ../src/{file}"
    return step("ninja", f"FAILED: src/{file}.o", command, *found, "ninja: build stopped: subcommand failed.")


def typed(*places):
    found = [f'kiln/{place}: error: Unused "type: ignore" comment  [unused-ignore]' for place in places]
    return step("mypy kiln", *found, f"Found {len(found)} errors in 1 file (checked 9 source files)")


def no_package(version):
    return step(
        "pip install .",
        f"ERROR: Could not find a version that satisfies the requirement torch=={version} (from versions: none)",
        f"ERROR: No matching distribution found for torch=={version}",
    )


def no_host(host):
    error = f"requests.exceptions.ConnectionError: HTTPSConnectionPool(host='{host}', port=443): Max retries exceeded"
    return step("python fetch.py", "Traceback (most recent call last):", '  File "fetch.py", line 3, in fetch', error)


def mismatches(cases):
    """One CTest test, in which that many cases of one numeric check failed."""
    result = "1/1 Test #1: test-ops .........................***Failed    0.41 sec"
    failed = [f"  GLAZE(type=f{16 << n},rows=8): [GLAZE] NMSE = 0.0021 > 0.0005 FAIL" for n in range(cases)]
    totals = [
        "",
        "0% tests passed, 1 tests failed out of 1",
        "",
        "The following tests FAILED:",
        "\t  1 - test-ops (Failed)",
    ]
    return "\n".join(["Test project /build", "    Start 1: test-ops", result, *failed, *totals, ""])
