"""A lake written by hand, with names that hold each other, several platforms, an outbreak and a long trunk."""

from mining.config import Config
from mining.pipeline.building import build_answers
from tests.analytics.history import History, at, fault

COMMITS = 120
# Of the job "long": it failed with the family "old" on these commits, after the driver had changed.
OLD_BREAK = range(30, 33)
SAME_TIME_LOGS = 60
WIDE_FAMILIES = 55
UNIT = {"workflow": "CI", "name": "unit", "backend": "rocm"}


def sha(number):
    return f"{number:03}abcdef"


def write(folder):
    history = History()
    _add_week(history)
    _add_long_trunk(history)
    _add_texts(history)
    _add_doubts(history)
    for day, name in enumerate(("often", "often", "lately")):
        history.job(at(19, day), "only-red", project="reds", name=name, commit=sha(day))
    history.write(folder)
    build_answers(Config(lake=str(folder)))
    return folder


def _add_week(history):
    """Eleven red jobs of the project "forge"."""

    def job(day, *faults, **columns):
        history.job(at(20, day), *faults, project="forge", commit=sha(day), run_id=f"Run-{day}", **columns)

    for name in ("unit", "unit-long", "quiet"):
        job(0, **UNIT | {"name": name})
    job(0, name="docs", backend="cpu")
    for day in (1, 2):
        job(day, fault("aa", test_id="test_add"), "bb", "cc", **UNIT, runner="Box-1")
        job(day, fault("dd", test_id="test_add_many"), **UNIT | {"name": "unit-long"})
        job(day, "unexplained", **UNIT | {"name": "quiet"})
    job(1, "dd", **UNIT | {"workflow": "Nightly", "shard": "2", "backend": "cuda"})
    job(2, fault("ee", is_gpu=False), name="docs", backend="cpu")
    job(1, "ff", name="npu", backend="other", shows={"accelerator": "ascend"})
    job(2, name="npu", backend="other")
    job(1, "muted", name="noisy")
    job(2, "dd", name="cut", backend="cuda", shows={"is_accounted_for": False, "unaccounted": "3 of 4 failed tests"})
    history.rule(
        "note", "dd", "dd", owner="Ana", notes=["2026-05-26 ana: Old news", "2026-05-27 ana: Asked the vendor"]
    )
    history.rule("note", "muted", "muted", is_muted=True)


def _add_doubts(history):
    """At the last commit but one, a job breaks while a flaky one fails once more. The last has doubtful logs."""
    for day, (steady, flaky) in enumerate(zip(".......XX", ".X.X.X.X.", strict=True)):
        run = {"project": "doubts", "commit": sha(day)}
        history.job(at(19, day), *["broke"] * (steady == "X"), name="steady", **run)
        history.job(at(19, day), *["flake"] * (flaky == "X"), name="flaky", **run)
    for name, cause in (("vague", fault("vague", confidence="status_only")), ("cut", "cut")):
        history.job(at(19, 8), cause, name=name, **run, shows={"is_accounted_for": False, "unaccounted": "a step"})


def _add_long_trunk(history):
    """Three commits share each time. Two machines ran the latest side by side, and the one before it was retried."""
    for number in range(COMMITS):
        run = {"project": "Long", "name": "long", "commit": sha(number), "run_id": str(number), "duration_s": 600}
        when = at(0, number if number >= COMMITS - 3 or number < 40 else number // 3 * 3)
        driver = {"shows": {"driver_version": "550" if number < OLD_BREAK[0] else "570"}}
        if number in OLD_BREAK:
            history.job(when, "old", **run, **driver)
        elif number >= COMMITS - 2:
            history.job(when, "rare", **run, runner="a")
            history.job(when, **run | ({"attempt": 2} if number == COMMITS - 2 else {"run_id": "beside"}), runner="b")
        else:
            history.job(when, **run, **driver)
    history.job(at(0, 100), "gone", project="Long", name="dropped", commit=sha(100), run_id="100")
    for week, runner in ((week, runner) for week in (1, 9) for runner in "abcde"):
        failing = {"machine": {1: 12, 9: 3}[week] * (runner == "a")}
        history.week(week, 20, failing, project="fleet", runner=f"gpu-{runner}")


def _add_texts(history):
    spans = [{"line_start": line, "line_end": line + 1, "error_line": line + 1} for line in (2, 4)]
    text = "starting\nTraceback\nfirst error\nTraceback\nsecond error\n"
    for _ in range(SAME_TIME_LOGS):
        history.job(at(20), fault("first", **spans[0]), fault("second", **spans[1]), project="texts", text=text)
    history.job(at(20), *(f"wide {number}" for number in range(WIDE_FAMILIES)), project="texts")
    crashes = {"segv": "Segmentation fault (core dumped)", "code": "Exited with code 139", "other": "Exit code 1390"}
    for family, message in crashes.items():
        history.job(at(20), fault(family, message=message), project="texts")
