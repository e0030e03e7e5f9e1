import pytest

from crewboard.domain import clock
from crewboard.domain.errors import Invalid
from crewboard.domain.states import TRANSITIONS, Move, Status
from crewboard.domain.text import clip, slug


def test_only_a_claim_of_a_ready_card_runs_it_and_only_a_retry_reopens_one():
    assert set(TRANSITIONS) == set(Move)
    assert [rule.sources for rule in TRANSITIONS.values() if rule.target is Status.RUNNING] == [{Status.READY}]
    ended = {Status.DONE, Status.ARCHIVED}
    assert [move for move, rule in TRANSITIONS.items() if rule.sources & ended and rule.target not in ended] == [
        Move.RETRY
    ]


@pytest.mark.parametrize(
    ("when", "at"),
    [(90, 190), ("+30M", 1900), ("1.5 h", 5500), ("1900000000", 1.9e9), ("2030-01-01T08:00+08:00", 1893456000)],
)
def test_times_are_read_as_people_write_them(when, at):
    assert clock.moment(when, 100) == at


@pytest.mark.parametrize("when", ["", "-5m", "1.2.3", "nan", "2030-13-01", "999999999d", "9" * 400])
def test_nonsense_is_not_a_time(when):
    with pytest.raises(Invalid):
        clock.moment(when, 100)


@pytest.mark.parametrize("name", ["", "..", "a/b", "-a", "a b", "x" * 51])
def test_name_that_is_no_plain_folder_name_is_refused(name):
    with pytest.raises(Invalid):
        slug(name, "board")


def test_clip_keeps_both_ends_and_says_what_it_cut():
    assert clip("abcdefghij", 4) == "abc\n[… 6 characters cut …]\nj"
