import pytest

from mining.config import Config
from mining.lake.schema.signatures import MEMBERS
from mining.pipeline.building import build_answers
from tests.analytics.history import History, at, fault

ROCM = {"name": "test-rocm", "backend": "rocm", "shows": {"gpu_arch": "gfx942"}}


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """The folder of a lake with six weeks of one project, in which each family shows one thing. Tests only read it."""
    history = History()
    oom = fault("aa-oom", category="out_of_memory", error_code="runtime:2", test_id="test_big")
    for week in range(6):
        history.week(week, 60, {}, duration_s=600)
        for number in range(5):
            history.job(at(week, number), oom, duration_s=3600, shows={"gpu_arch": "sm_90"})
        history.week(week, 60, {"bb-fixed": 20 if week < 5 else 0}, name="kernels-cuda")
        history.week(week, 60, {"cc-returned": 20 if week in (0, 5) else 0}, **ROCM)
    _add_break(history)
    _add_flake(history)
    for runner in "abcde":
        history.week(2, 20, {"ff-machine": 12 * (runner == "a")}, name="fleet-cuda", runner=f"gpu-{runner}")
    history.job(at(3), "unexplained", log_status="expired", external_id="mystery")
    history.job(at(3), fault("gg-lint", is_gpu=False), name="lint", backend="cpu")
    history.passes(1, at(4), name="lint", backend="cpu")
    history.job(at(3), "hh-muted")
    history.rule("note", "hh-muted", "hh-muted", is_muted=True, owner="infra", tickets=["T-7"])
    history.rule("alias", "zz-retired", "aa-oom")
    history.add(MEMBERS, signature_id="gone", cluster_id="yy-empty", title="Gone")
    history.report(at(0), "ii-users", text="It crashes")
    history.report(at(1), "ii-users")
    history.report(at(1), oom, title="Out of memory", url="https://example.org/9", state="closed", resolution="fixed")
    folder = tmp_path_factory.mktemp("story") / "lake"
    history.write(folder)
    build_answers(Config(lake=str(folder)))
    return folder


def _add_break(history):
    nightly = {"name": "nightly-cuda", "url": "https://ci.example/1"}
    history.job(at(5), **nightly, commit="good0000", shows={"driver_version": "550"})
    for day in (1, 2, 3):
        failure_id = f"cause-{day}"
        history.job(
            at(5, day),
            fault("dd-broken", failure_id=failure_id, repro_command="pytest -k gather", excerpt="index out of bounds"),
            fault("jj-victim", role="victim", cause_failure_id=failure_id, test_id="test_next"),
            **nightly,
            commit=f"bad{day}0000",
            run_id=f"run-{day}",
            shows={"driver_version": "570"},
        )


def _add_flake(history):
    history.job(at(1), fault("ee-flaky", test_id="test_race"), commit="retried")
    history.job(at(1, hour=1), commit="retried")
