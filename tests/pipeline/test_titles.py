from mining.warehouse.database import Database
from tests.families.stored import families, rows
from tests.made_up import job, mine

ARGUMENTS = "TypeError: scale() takes 2 positional arguments but {} were given"


def titles():
    return sorted(row["title"] for row in rows("select title from families"))


def test_a_title_keeps_its_numbers_until_members_differ_in_them(failmine):
    mine(failmine, job("first", ARGUMENTS.format(3)), job("second", ARGUMENTS.format(3)))
    assert titles() == [f"{ARGUMENTS.format(3)} in ops.forward"]
    mine(failmine, job("third", ARGUMENTS.format(5)))
    assert titles() == [f"{ARGUMENTS.format('N')} in ops.forward"]
    mine(failmine, job("third"))
    failmine("mine", "--all")
    assert titles() == [f"{ARGUMENTS.format(3)} in ops.forward"]


def test_a_persons_title_outlasts_new_members(failmine):
    mine(failmine, job("first", ARGUMENTS.format(3)))
    failmine("family", "rename", families()["first"], "Old wheel on the runners")
    mine(failmine, job("second", ARGUMENTS.format(5)))
    assert titles() == ["Old wheel on the runners"]


def test_families_with_one_title_are_told_apart(failmine):
    def through(caller):
        return job(caller, "IndexError: list index out of range", *(f"{caller}{n}x" for n in range(9)), "take")

    mine(failmine, through("a"))
    mine(failmine, through("b"))
    plain = "IndexError: list index out of range in ops.take"
    assert titles() == [plain, f"{plain}, via ops.b8x"]


def test_a_night_reads_only_its_own_failures_for_titles(failmine, monkeypatch):
    mine(failmine, job("first", ARGUMENTS.format(3)))
    read, sampled = Database.rows, []

    def spy(database, statement, **parameters):
        found = read(database, statement, **parameters)
        sampled.extend(title for row in found if statement == "titles/samples" for _, title in row["sample"])
        return found

    monkeypatch.setattr(Database, "rows", spy)
    mine(failmine, job("second", ARGUMENTS.format(5)))
    assert sampled == [f"{ARGUMENTS.format(5)} in ops.forward"]


def test_a_title_is_that_of_the_causes(failmine):
    survived = [job(f"green{n}", ARGUMENTS.format(9), conclusion="success") for n in range(3)]
    mine(failmine, job("red", ARGUMENTS.format(3)), *survived)
    assert len(families()) == 1 < len(rows("from failures"))
    assert titles() == [f"{ARGUMENTS.format(3)} in ops.forward"]
