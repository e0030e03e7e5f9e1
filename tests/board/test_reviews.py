import pytest

from crewboard import Outcome
from crewboard.board import notices
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.kernel import card, end, latest, on_sqlite, statuses

CHAT = Address("webhook", "ops", "")


@pytest.fixture(autouse=True)
def critic(board):
    board.profiles_create("critic", model="ollama:small")


def review(board, task):
    return board.show(latest(board, task).review_id).task


def submitted(board, start):
    with board.write() as tx:
        notices.subscribe(tx, notices.BOARD, CHAT)
    start(task := card(board, reviewer="Critic")).complete(summary="draft")
    return task


def told(board):
    with board.read() as tx:
        return [notice.kind for notice in reversed(notices.latest_for(tx, CHAT, 10))]


def test_a_person_decides_after_three_rounds_and_is_told_only_then(board, start):
    child = card(board, "next", task := submitted(board, start))
    for turn in range(3):
        assert "waiting for critic to review it" in board.why(task.id).reason
        assert (statuses(board, task, child), told(board)) == ("review todo", [])
        start(review(board, task)).request_changes(task.id, f"fault {turn}")
        if turn < 2:
            assert f"Changes requested: fault {turn}" in str(board.context(task.id))
            start(task).complete(summary="redone")
    assert "critic still wants changes after round 3: fault 2" in board.why(task.id).reason
    assert (statuses(board, task, child), told(board)) == ("review todo", ["review"])
    assert board.approve(task.id).result == "redone"
    assert (statuses(board, task, child), board.show(task.id).progress) == ("done ready", (0, 1))


def test_review_follows_the_subtasks_and_is_no_part_of_the_result(board, start):
    worker = start(task := card(board, reviewer="critic"))
    part = card(worker, "part")
    worker.complete(summary="planned")
    assert statuses(board, task) == "todo"
    start(part).complete(summary="built")
    assert "built" in str(board.context(review(board, task).id))
    start(review(board, task)).request_changes(task.id, "more")
    start(task).complete(summary="whole")
    start(review(board, task)).approve(note="fine")
    assert (statuses(board, task), latest(board, task).result) == ("done", "whole")
    assert board.show(task.id).progress == (1, 1)


@on_sqlite
@pytest.mark.parametrize(
    ("verb", "words", "status"),
    [
        ("approve", (), "done"),
        ("request_changes", ("again",), "ready"),
        ("cancel", (), "archived"),
        ("block", (), "blocked"),
    ],
)
def test_a_person_who_acts_first_ends_the_review(board, start, verb, words, status):
    task = submitted(board, start)
    start(reviewing := review(board, task))
    getattr(board, verb)(task.id, *words)
    assert (statuses(board, task), latest(board, reviewing).ending) == (status, "cancelled")
    assert "review" not in told(board)
    with pytest.raises(Conflict, match="review is over"):
        board.retry(reviewing.id)


@on_sqlite
@pytest.mark.parametrize("how", [Outcome.COMPLETED, Outcome.REVIEW, Outcome.CRASHED, "cancel", "complete"])
def test_a_review_with_no_decision_goes_to_a_person(board, start, advance, how):
    reviewing = review(board, task := submitted(board, start))
    if isinstance(how, Outcome):
        for _ in range(3):
            end(start(reviewing), how)
            advance(60)
    else:
        getattr(board, how)(reviewing.id)
    assert (statuses(board, task), told(board)) == ("review", ["review"])
    assert "no decision" in board.why(task.id).reason
    assert latest(board, reviewing).ending


@on_sqlite
def test_no_role_reviews_itself(board, start):
    with pytest.raises(Invalid, match="its own work"):
        card(board, reviewer="writer")
    with pytest.raises(NotFound, match="critic"):
        card(board, reviewer="critik")
    task = submitted(board, start)
    for card_id, role in ((task.id, "critic"), (review(board, task).id, "writer")):
        with pytest.raises(Invalid, match="its own work"):
            board.assign(card_id, role)
    worker = start(delegated := card(board, reviewer="critic"))
    part = card(worker, "part", assignee="critic")
    worker.complete()
    start(part).complete()
    assert "critic had a hand in the work" in board.why(delegated.id).reason


@on_sqlite
def test_a_worker_sets_no_check_and_decides_only_its_own_review(board, start):
    task, other = submitted(board, start), submitted(board, start)
    worker, reviewer = start(card(board)), start(review(board, task))
    for refused in (
        lambda: card(worker, verify="true"),
        lambda: worker.approve(task.id),
        lambda: reviewer.approve(other.id),
        lambda: card(reviewer),
    ):
        with pytest.raises(Forbidden):
            refused()
    with pytest.raises(Invalid, match="ends with a decision"):
        reviewer.complete()
    with pytest.raises(Conflict, match="not in review"):
        board.approve(card(board).id)


@on_sqlite
def test_a_card_that_a_person_finishes_still_goes_to_review(board):
    task = card(board, reviewer="HUMAN", verify="false")
    assert board.complete(task.id, summary="by hand")[0].status == "review"
    assert f"kanban approve {task.id}" in board.why(task.id).reason


@on_sqlite
def test_a_checked_card_runs_again_after_its_subtasks(board, start):
    worker = start(task := card(board, verify="true"))
    part = card(worker, "part")
    worker.complete()
    start(part).complete()
    assert statuses(board, task, part) == "ready done"


@on_sqlite
def test_a_reworked_artifact_replaces_the_first(board, start):
    task = card(board, reviewer="human")
    for text in ("first", "second"):
        worker = start(task)
        (board.home.workspaces(board.board) / task.id / "out.txt").write_text(text)
        worker.complete(artifacts=["out.txt"])
        board.request_changes(task.id, "again")
    assert [file.size for file in board.attachments(task.id)] == [len("second")]
