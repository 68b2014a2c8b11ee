"""The made-up projects that test_evidence.py asks about, one for each case."""

from tests.analytics.history import History, at, fault

RAN = {"stage_reached": "test", "tests_finished": True, "suites_ran": ["ops", "other"]}
OTHER_SUITE_ONLY = RAN | {"suites_ran": ["other"]}
DIED = {"stage_reached": "collection"}
OPS = fault("ops", stage="test", suite="ops", test_id="test_ops")
OTHER = fault("other", stage="test", suite="other", test_id="test_other")
IMPORT = fault("import", stage="collection")
RUN = "https://github.com/example/app/actions/runs/1/job/2"


def nightly(history, project, *stretches, **columns):
    """Each stretch is a number of days, the faults of each, and what its log shows. Day N tests the commit cN."""
    days = [(faults, shows) for count, faults, shows in stretches for _ in range(count)]
    for day, (faults, shows) in enumerate(days):
        history.job(at(day=day), *faults, project=project, shows=shows, **{"commit": f"c{day}"} | columns)


def add_exposure(history):
    nightly(history, "died", (28, [OPS, OTHER], RAN), (21, [IMPORT], DIED), (7, [OPS, OTHER], RAN))
    nightly(history, "still-dead", (28, [OPS], RAN), (21, [IMPORT], DIED))
    nightly(history, "mended", (28, [OPS, OTHER], RAN), (21, [OTHER], RAN))
    nightly(history, "unlisted", (28, [OPS, OTHER], RAN), (21, [OTHER], OTHER_SUITE_ONLY))
    for project, shows in (("renamed", RAN), ("replaced", OTHER_SUITE_ONLY)):
        nightly(history, project, (28, [OPS], RAN))
        for day in range(28, 49):
            history.job(at(day=day), OTHER, project=project, name="next-cuda", shows=shows)
    nightly(history, "unsaid", (28, ["ops"], {}), (21, ["other"], {}))
    nightly(history, "back", (28, [OPS], RAN), (21, [OTHER], RAN), (3, [OPS], RAN))
    nightly(history, "late", (3, [OTHER], RAN), (2, [OTHER], OTHER_SUITE_ONLY), (2, [IMPORT], DIED), (3, [OPS], RAN))
    nightly(history, "cut", (3, [OTHER], RAN), (4, [OTHER], RAN | {"tests_finished": False}), (3, [OPS], RAN))
    nightly(history, "added-suite", (3, [], OTHER_SUITE_ONLY), (3, [OPS], RAN))
    nightly(history, "rate", (4, [], None), (3, [OPS], RAN), (1, [OPS], OTHER_SUITE_ONLY), (9, [IMPORT], DIED))
    nightly(history, "rare", (1, ["ops"], {}), (42, [], None), (1, ["ops"], {}))
    nightly(history, "proposed", (20, [], None))
    history.job(at(day=19), "ops", project="proposed", pull_request=7)
    for project, is_complete in (("guessed", None), ("complete", True)):
        guessed = {"project": project, "conclusion": None, "in_complete_set": is_complete}
        history.job(at(), "ops", shows={"conclusion": "failure"}, **guessed)
        history.passes(3, at(), shows={"conclusion": "success"}, text_id="t", **guessed)


def add_accounting(history):
    unnamed = RAN | {"is_accounted_for": False}
    nightly(history, "unnamed", (28, [OPS, OTHER], unnamed), (21, [OTHER], unnamed))
    nightly(
        history,
        "half-unnamed",
        *[(1, [OPS, OTHER], unnamed), (1, [], None)] * 28,
        *[(1, [OTHER], unnamed), (1, [], None)] * 28,
    )
    nightly(history, "unnamed-before", (2, [OTHER], RAN), (3, [OTHER], unnamed), (3, [OPS], RAN))
    for role in ("victim", "survived"):
        nightly(history, role, (28, [OPS], RAN), (21, [OTHER, OPS | {"role": role}], RAN))
    nightly(
        history,
        "present-before",
        (2, [], None),
        (2, [OPS | {"role": "survived"}], {}),
        (3, [OPS], RAN),
        conclusion="success",
    )
    history.job(at(day=9), OPS, project="present-before", commit="c9", shows=RAN)
    sooner = OTHER | {"suite": "ops", "test_id": "test_ops"}
    nightly(history, "dies-sooner", (28, [OPS], RAN), (21, [sooner], RAN))
    nightly(history, "died-sooner", (2, [OTHER], RAN), (3, [sooner], RAN), (3, [OPS], RAN))
    nightly(history, "new-suite", (1, [OTHER], {"tests_finished": True}), (5, [], OTHER_SUITE_ONLY), (3, [OPS], RAN))
    # Too rare for its gap to stand out among commits, yet fixed by the weeks' test.
    nightly(history, "came-back", *[(1, [OPS], RAN), (2, [], None)] * 14, (35, [], None), (1, [OPS], RAN))
    history.job(at(), OPS, project="came-back", name="older-cuda", shows=RAN)
    nightly(history, "slow-fix", (28, [OPS], RAN), (70, [IMPORT], DIED), (14, [OTHER], RAN))


def add_absences(history):
    unnamed = RAN | {"is_accounted_for": False}
    green, red = (1, [], None), (27, [OPS], RAN)
    nightly(history, "test-removed", green, red, (21, [], OTHER_SUITE_ONLY), text_id="t")
    nightly(history, "stayed-red", green, (27, ["ops"], {}), (21, ["other"], {}))
    nightly(history, "seen-once", green, (1, [OPS], RAN), *[(1, [OTHER], unnamed), (3, [], None)] * 6)
    nightly(history, "was-unnamed", green, red, (28, [OTHER], unnamed), (3, [OPS], RAN))
    nightly(history, "no-logs", green, (1, [OPS], RAN), (21, ["unexplained"], {}))
    nightly(history, "red-then-retired", green, red, (7, [OTHER], unnamed))
    for week in range(4):
        history.job(at(week), OPS, project="weekly", shows=RAN)
    for project, days in (("red-then-retired", 56), ("weekly", 31)):
        nightly(history, project, (days, [], None), name="lint")
    for project, later in (("one-job-unnamed", (21, [OTHER], unnamed)), ("one-job-dead", (21, [IMPORT], DIED))):
        nightly(history, project, green, red, later)
        for name in ("second-cuda", "third-cuda"):
            nightly(history, project, green, red, (21, [], None), name=name)
    rocm = {"name": "test-rocm", "backend": "rocm"}
    nightly(history, "never-left", green, red, (21, [], None), (3, [OPS], RAN))
    nightly(history, "never-left", green, (51, [OPS], RAN), **rocm)
    nightly(history, "other-backend", green, red, (24, [], None))
    nightly(history, "other-backend", (49, [], None), (3, [OPS], RAN), **rocm)
    nightly(history, "fixed-then-proposed", green, red, (28, [], None))
    history.job(at(day=40), OPS, project="fixed-then-proposed", pull_request=7)
    nightly(history, "moved-on", green, (1, [OPS], RAN), (58, [], None))
    history.report(at(day=90), OPS, project="moved-on")
    nightly(history, "moved-on", (57, [], None), (1, [OPS], RAN), (30, [], None), name="other-cuda")
    nightly(history, "broke-again", green, (4, [OPS], RAN), (3, [], None), (1, [OPS], RAN))
    nightly(history, "test-replaced", green, red, (21, [OTHER], OTHER_SUITE_ONLY))
    nightly(history, "cut-short", green, red, (21, [OTHER], OTHER_SUITE_ONLY | {"tests_finished": False}))


def add_returns(history):
    green, red = (1, [], None), (27, [OPS], RAN)
    victim = [OTHER, OPS | {"role": "victim"}]
    again = {
        "old-commit": ("c9", [OPS]),
        "old-victim": ("c9", victim),
        "old-cancelled": ("skipped", [OPS]),
        "old-good": ("c0", [OPS]),
        "as-victim": ("c56", victim),
    }
    for project, (commit, faults) in again.items():
        nightly(history, project, green, red, (28, [], None))
        history.job(at(day=56), *faults, project=project, commit=commit, shows=RAN)
    history.job(at(day=9, hour=1), project="old-cancelled", commit="skipped", conclusion="cancelled")
    nightly(history, "same-head", green, red, (28, [], None), (1, [OPS], RAN), commit="head")
    nightly(history, "victim-elsewhere", green, red, (29, [], None))
    nightly(history, "victim-elsewhere", (56, [], None), (1, victim, RAN), name="other-cuda")
    nightly(history, "only-old", green, red, (7, [IMPORT], DIED))
    for day in range(42, 56):
        history.job(at(day=day), OPS, project="only-old", commit="c9", shows=RAN)


def add_proposals(history):
    unnamed = (21, [OTHER], RAN | {"is_accounted_for": False})
    for project, later in (("unnamed", unnamed), ("named", (21, [OTHER], RAN)), ("stopped", unnamed)):
        nightly(history, f"proposals-{project}", (3, [OPS], RAN), later, pull_request=7)
    nightly(history, "proposals-stopped", (50, [], None), name="lint")
    for project, marks in (("patch-set", {"event": "patchset-created"}), ("change", {"branch": "refs/changes/07/7/2"})):
        history.job(at(), OPS, project=project, **marks)


def add_retries(history):
    for seconds, faults in ((0, ["ops"]), (20, [])):
        history.job(at(hour=seconds / 3600), *faults, project="staggered", commit="c")
    for day in range(6):
        for minutes, faults in ((0, [OPS]), (8, [])):
            began = at(day=day, hour=minutes / 60)
            history.job(began, *faults, project="overlapping", commit=f"c{day}", duration_s=600, shows=RAN)
    for attempt in (1, 2):
        for faults in (["ops"], []):
            history.job(at(hour=attempt), *faults, project="both-again", commit="c", run_id="7", attempt=attempt)
    for project, twin in (("workflows", {"workflow": "other"}), ("shards", {"shard": "2/2"})):
        nightly(history, project, (6, [OPS], RAN))
        nightly(history, project, (6, [], None), **twin)
    for project, runners in (("one-machine", "aaaa"), ("any-machine", "abcd"), ("moved-once", "a")):
        for number, runner in enumerate(runners):
            history.job(at(day=number), "ops", project=project, commit=f"c{number}", runner=runner)
            history.job(at(day=number, hour=1), project=project, commit=f"c{number}", runner="z")
            history.job(at(day=number, hour=2), project=project, commit=f"next{number}", runner="z")
    for project, other in (("one-run", {"run_id": "7", "hour": 1}), ("side-by-side", {"run_id": "8", "hour": 0.1})):
        history.job(at(), "ops", project=project, commit="c", run_id="7", duration_s=600)
        history.job(at(hour=other["hour"]), project=project, commit="c", run_id=other["run_id"])
    history.job(at(), "ops", project="second-attempt", commit="c", run_id="7", attempt=1)
    history.job(at(), project="second-attempt", commit="c", run_id="7", attempt=2)
    nightly(history, "unnamed-retry", (1, [OPS], RAN), (1, [OTHER], RAN | {"is_accounted_for": False}), commit="same")
    history.job(at(), fault("ops", role="survived"), "other", project="noise")
    for project, second in (("red-retry", ([OTHER], RAN)), ("dead-retry", ([IMPORT], DIED))):
        nightly(history, project, (1, [OPS], RAN), (1, *second), commit="same")
    for project, peers_fault in (("alike", fault("bare", test_id="test_ops")), ("unlike", OTHER)):
        for number in range(20):
            history.job(at(hour=number), OPS, project=project, runner="verbose")
            history.job(at(hour=number), peers_fault, project=project, runner="terse", shows=RAN)
        history.job(at(), project=project, runner="terse")


def add_outbreaks(history):
    many = [fault(f"many-{number}") for number in range(5)]
    nightly(history, "outbreak", (3, [], None), (1, [*many, "brief"], {}), (5, many, {}), url=RUN)
    nightly(history, "from-the-start", (5, many, {}))
    nightly(history, "met-once", (3, [], None), (1, many[:2], {}))
    nightly(history, "one-after-another", (3, [], None), (1, many[:1], {}), (9, many[:2], {}))
    before = {"image": "ci:1", "framework_version": "torch 2.5", "packages": ["numpy==1.26", "old==1", "same==2"]}
    after = {"image": "ci:2", "framework_version": "torch 2.5", "packages": ["numpy==2.0", "same==2"]}
    nightly(history, "upgrade", (1, [], before), (2, [], None), (1, [IMPORT], DIED | after), (2, [OPS], RAN | after))

    for hour, (runner, faults) in enumerate([("old", []), ("new", []), ("old", ["ops"])]):
        history.job(at(hour=hour), *faults, project="two-machines", runner=runner, shows={"driver_version": runner})


def add_resolved(history):
    for project, commit in (("old-code", "c1"), ("new-code", "later")):
        nightly(history, project, (3, [project], {}))
        history.rule("note", project, project, resolved_at=at(day=3))
        history.job(at(day=4), project, project=project, commit=commit)
        history.job(at(day=4), project, project=project, commit="proposal", pull_request=1)


def all_cases():
    history = History()
    of_states = (add_exposure, add_accounting, add_absences, add_returns, add_proposals, add_resolved)
    for add in (*of_states, add_retries, add_outbreaks):
        add(history)
    return history
