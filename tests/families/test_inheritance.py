from mining.families.inheritance import IdHistory, Move, hand_on, hand_on_by_estimate


def moved(old_id, new_id, times=1, same=True):
    return [Move(old_id, new_id, same)] * times


def test_an_id_follows_its_failures_to_a_new_cluster():
    assert hand_on(IdHistory(), "AX", moved("A", "X"), {}) == IdHistory({"X": "A"}, {"X": "A"})


def test_when_two_families_become_one_the_larger_id_lives_and_the_other_resolves():
    history = hand_on(IdHistory(), "ABX", moved("A", "X") + moved("B", "X", 3), {})
    assert {history.id_of(cluster) for cluster in "ABX"} == {"B"}
    assert history.live_id("A") == "B"


def test_an_established_family_keeps_its_id_when_a_small_one_joins():
    assert hand_on(IdHistory(), "AB", moved("A", "B", 2), {"B": 9}) == IdHistory({"A": "B"}, {"A": "B"})


def test_when_a_family_breaks_up_its_id_goes_with_most_of_it():
    history = hand_on(IdHistory(), "AXY", moved("A", "X", 9) + moved("A", "Y"), {"A": 2})
    assert (history.id_of("X"), history.id_of("Y")) == ("A", "Y")
    assert history.id_of("A") not in "AXY"
    assert history.live_id("A") == "A"


def test_a_few_leavers_do_not_take_the_id():
    assert hand_on(IdHistory(), "AX", moved("A", "X"), {"A": 1}) == IdHistory()


def test_a_vanished_error_resolves_to_what_stands_in_but_gives_it_no_name():
    assert hand_on(IdHistory(), "AX", moved("A", "X", 5, same=False), {"X": 5}) == IdHistory(
        {"A": "X"}, {"A": "X"}, {"A"}
    )


def test_old_aliases_follow_a_second_change():
    first = hand_on(IdHistory(), "AB", moved("A", "B"), {"B": 2})
    second = hand_on(first, "ABC", moved("B", "C"), {"C": 7})
    assert (second.live_id("A"), second.live_id("B"), second.id_of("A")) == ("C", "C", "C")


def test_an_id_is_lent_only_to_a_fresh_cluster_that_takes_most_of_its_family():
    flows = {("A", "X"): 5, ("A", "Y"): 1, ("B", "X"): 2, ("C", "D"): 9}
    assert hand_on_by_estimate(IdHistory(), flows, "XY") == IdHistory({"X": "A"}, {"X": "A"})
