"""A worker's question with choices, and its default."""

import pytest

from crewboard.board import default_answers, queue
from crewboard.domain.errors import Conflict, Invalid, TooLarge
from crewboard.domain.questions import picked
from tests.support.kernel import card, kinds, latest, on_sqlite

TIMED = {"choices": ["Skip", "蓝色"], "default": "skip", "timeout": "4h"}
HOURS = 3600


def tick(board):
    with board.write() as tx:
        default_answers.give_due(tx)


def said(board, task):
    return [(one.author, one.body) for one in board.show(task.id).comments]


@pytest.mark.parametrize(
    ("choices", "words", "meant"),
    [
        (["Red", "蓝色"], "“RED”.", "Red"),
        (["Red", "蓝色"], "２", "蓝色"),
        (["Red", "蓝色"], "choice 2", "蓝色"),
        (["Red", "蓝色"], "3", None),
        (["Red", "蓝色"], "red, but darker", None),
        (["2", "4", "8"], "2", "2"),
        (["2", "4", "8"], "3", None),
        (["2", "4", "8"], "choice 2", "4"),
    ],
)
def test_exact_words_or_a_number_pick_a_choice(choices, words, meant):
    assert picked(choices, words) == meant


@pytest.mark.parametrize(("words", "answer"), [("2", "蓝色"), ("Neither: green", "Neither: green")])
def test_an_answer_in_time_ends_the_deadline(board, start, advance, words, answer):
    task = card(board)
    start(task).block(task.id, "Which colour?", **TIMED)
    board.answer(task.id, words)
    board.block(task.id)
    advance(5 * HOURS)
    tick(board)
    assert said(board, task) == [("ada", answer)]
    assert latest(board, task).block_kind == "hold"
    assert board.show(task.id).offer.choices == []


def test_why_gives_the_choices_and_the_command_that_answers(board, start):
    task = card(board)
    start(task).block(task.id, "Which colour?", choices=["Red", "蓝色"])
    lines = str(board.why(task.id)).splitlines()
    assert lines[0].endswith("Which colour?")
    assert lines[-1] == f'kanban answer {task.id} "choice 2"  # 蓝色'


def test_the_default_is_given_once_and_a_late_answer_is_a_comment(board, start, advance):
    task = card(board)
    start(task).block(task.id, "Which colour?", **TIMED)
    offer = board.show(task.id).offer
    with board.read() as tx:
        assert queue.next_timer(tx) == offer.default_at == tx.now + 4 * HOURS
    assert board.why(task.id).reason.startswith('takes "Skip" at 2030-03-1')
    advance(4 * HOURS - 1)
    tick(board)
    assert latest(board, task).status == "blocked"

    advance(1)
    tick(board)
    tick(board)
    assert latest(board, task).status == "ready"
    assert kinds(board, task).count("defaulted") == 1
    (comment,) = board.show(task.id).comments
    assert comment.author == "the default"
    assert comment.run_id is not None
    assert 'the default was taken: "Skip"' in board.context(task.id)

    assert board.respond(task.id, "2").effect == "commented"
    assert board.respond(task.id, "skip", state=offer.state).effect == "commented"
    assert said(board, task)[1:] == [("ada", "蓝色"), ("ada", "Skip")]


def test_a_worker_that_asks_for_ever_stops_at_its_limit(board, start, advance):
    board.config_set("max_runs", "3")
    task = card(board)
    for _ in range(3):
        start(task).block(task.id, "Go on?", choices=["continue", "approve"], default="continue", timeout=1)
        shown = board.show(task.id).offer.state
        advance(1)
        tick(board)
    advance(HOURS)
    tick(board)
    assert board.respond(task.id, "continue", state=shown).effect == "commented"
    assert latest(board, task).block_kind == "limit"


def test_a_cancelled_card_takes_no_default_and_can_be_purged(board, start, advance):
    cancelled = card(board)
    defaulted = card(board)
    for task in (cancelled, defaulted):
        start(task).block(task.id, "Which colour?", **TIMED)
    board.cancel([cancelled.id])
    advance(5 * HOURS)
    tick(board)
    assert said(board, cancelled) == []
    with pytest.raises(Conflict, match="waits for no answer"):
        board.answer(cancelled.id, "1")
    board.cancel([defaulted.id])
    board.purge([defaulted.id], yes=True)
    with board.read() as tx:
        assert tx.rows("SELECT * FROM questions") == []


@on_sqlite
def test_a_question_outside_the_limits_is_refused(board, start):
    task = card(board)
    worker = start(task)
    for change, error, words in [
        ({"default": "Green"}, Invalid, "not one of the choices"),
        ({"default": "1"}, Invalid, "not one of the choices"),
        ({"default": None}, Invalid, "go together"),
        ({"timeout": None}, Invalid, "go together"),
        ({"timeout": 0}, Invalid, "from 1s to 30d"),
        ({"timeout": "31d"}, Invalid, "from 1s to 30d"),
        ({"choices": []}, Invalid, "at least two"),
        ({"choices": ["Skip", " "]}, Invalid, "is empty"),
        ({"choices": ["Skip", "skip."]}, Invalid, "cannot be told"),
        ({"choices": ["choice 2", "Skip"]}, Invalid, "cannot be told"),
        ({"choices": list("abcdefghi")}, TooLarge, "limit is 8"),
        ({"choices": ["Skip", "x" * 101]}, TooLarge, "100 characters"),
    ]:
        with pytest.raises(error, match=words):
            worker.block(task.id, "Which colour?", **TIMED | change)
    with pytest.raises(Invalid, match="is a hold"):
        board.block(task.id, "Wait", **TIMED)
    assert latest(board, task).status == "running"
