import pytest

from crewboard import Outcome, Status
from crewboard.board import queue, transitions
from crewboard.domain.errors import Conflict, NotFound, RunOver
from crewboard.services import capacity
from tests.support.kernel import card, end, kinds, latest, statuses

STATES = "triage todo ready running blocked review done archived"
# What each verb makes of a card in each of those states; "-" is a refusal.
MOVES = {
    "claim": "- - running - - - - -",
    "complete": "done done done done done done - -",
    "block": "blocked blocked blocked blocked - blocked - -",
    "unblock": "- - - - ready - - -",
    "promote": "ready ready ready - ready - - -",
    "shelve": "- triage triage - - - - -",
    "reclaim": "- - - ready - - - -",
    "retry": "- - - - ready ready ready ready",
    "cancel": "archived archived archived archived archived archived - -",
    "archive": "archived archived archived archived archived archived archived archived",
}


def card_in(board, start, status):
    task = card(board, triage=status == "triage", at="1h" if status == "todo" else None)
    if status == "review":
        end(start(task), Outcome.REVIEW)
    elif verb := {"running": "claim", "blocked": "block", "done": "complete", "archived": "cancel"}.get(status):
        getattr(board, verb)(task.id)
    assert statuses(board, task) == status
    return task


def test_each_verb_moves_only_the_states_that_allow_it(board, start):
    def result(verb, status):
        task = card_in(board, start, status)
        try:
            getattr(board, verb)(task.id)
        except Conflict:
            assert statuses(board, task) == status
            return "-"
        return statuses(board, task)

    assert {verb: " ".join(result(verb, status) for status in STATES.split()) for verb in MOVES} == MOVES


def test_child_starts_when_its_last_parent_succeeds(board):
    first, second = card(board), card(board)
    child = card(board, "join", first, second)
    board.complete(first.id)
    assert board.why(child.id).reason == f"waiting for {second.id} (ready)"
    board.complete(second.id)
    assert kinds(board, child) == ["created", "linked", "linked", "promoted"]
    board.retry(first.id)
    assert statuses(board, child) == "todo"


def test_archived_done_parent_releases_its_child_and_a_cancelled_one_holds_it(board):
    done, dropped = card(board), card(board)
    board.complete(done.id)
    board.archive([done.id, dropped.id])
    free, held = card(board, "a", done), card(board, "b", done, dropped)
    assert statuses(board, free, held) == "ready todo"
    assert f"{dropped.id} was cancelled" in board.why(held.id).reason
    assert board.unlink(dropped.id, held.id).status is Status.READY


def test_cycles_are_refused(board):
    chain = [card(board)]
    for _ in range(5):
        chain.append(card(board, "next", chain[-1]))
    for parent, child in [(0, 0), (1, 0), (5, 0), (4, 2)]:
        with pytest.raises(Conflict, match="cycle"):
            board.link(chain[parent].id, chain[child].id)
    board.link(chain[0].id, chain[5].id)
    board.link(chain[0].id, chain[5].id)
    assert board.show(chain[5].id).parents == [chain[0].id, chain[4].id]


def test_only_a_persons_action_clears_a_hold(board):
    parent = card(board)
    child = card(board, "child", parent)
    board.block(child.id, "not yet")
    board.complete(parent.id)
    board.comment(child.id, "unblock, go on, approved")
    with board.write() as tx:
        transitions.wake_due(tx)
    assert [task.waiting for task in board.list(status="blocked")] == ["needs a person: not yet"]
    assert board.unblock(child.id)[0].status is Status.READY


def test_linking_an_unfinished_parent_stops_the_run_without_blame(board, start):
    task, parent = card(board), card(board)
    worker = start(task)
    linked = board.link(parent.id, task.id)
    assert (linked.status, linked.failures, board.runs(task.id)[0].outcome) == ("todo", 0, "reclaimed")
    with pytest.raises(RunOver):
        worker.complete(summary="late")


def test_cancel_reaches_dependent_cards_only_when_asked(board):
    first = card(board)
    second = card(board, "b", first)
    third = card(board, "c", second)
    board.cancel(first.id)
    assert statuses(board, first, second, third) == "archived todo todo"
    board.cancel(first.id, tree=True)
    assert statuses(board, first, second, third) == "archived archived archived"


def test_several_cards_change_together_or_not_at_all(board):
    blocked, ready = card(board, initial_status="blocked"), card(board)
    for other, error in [(ready.id, Conflict), ("nonsense", NotFound)]:
        with pytest.raises(error):
            board.unblock([blocked.id, other], reason="go")
    assert kinds(board, blocked) == ["created"]


def test_card_waits_for_its_start_time(board, advance):
    task = card(board, at="30m")
    assert board.why(task.id).reason.startswith("starts at ")
    for seconds, status in [(1799, "todo"), (1, "ready")]:
        advance(seconds)
        with board.write() as tx:
            assert queue.next_timer(tx) == task.created_at + 1800
            transitions.wake_due(tx)
        assert statuses(board, task) == status


def next_title(board, slots=8):
    present = capacity.ProfileCache(board.home, board.settings, {}).crew(slots)
    with board.read() as tx:
        capacity.count_in(present, tx)
        task = queue.next_card(tx, present)
    return task and board.claim(task.id).title


def test_queue_goes_by_priority_then_age_within_each_cap(board):
    board.profiles_create("solo", command="true", max_workers=1)
    for title, assignee, priority in [
        ("old", "writer", 0),
        ("solo first", "solo", 5),
        ("solo second", "solo", 5),
        ("urgent", "writer", 9),
        ("young", "writer", 0),
        ("nobody's", None, 99),
    ]:
        card(board, title, assignee=assignee, priority=priority)
    assert next_title(board, slots=0) is None
    board.pause()
    assert next_title(board) is None
    board.resume()
    assert [next_title(board) for _ in range(5)] == ["urgent", "solo first", "old", "young", None]


def test_queue_passes_over_a_busy_folder_and_a_model_without_a_key(board, tmp_path):
    card(board, "keyless", model="openai:gpt", priority=1)
    folders = ["site/a", "site/a", "site/a/deep", "site", "site/ab"]
    first, *_ = [card(board, folder, workspace=f"dir:{tmp_path / folder}") for folder in folders]
    assert [next_title(board) for _ in range(3)] == ["site/a", "site/ab", None]
    board.complete(first.id)
    assert next_title(board) == "site/a"


def test_every_waiting_card_has_a_reason(board):
    board.profiles_create("gone", command="true")
    reasons = {
        card(board, triage=True).id: "in triage",
        card(board, assignee=None).id: "nobody is assigned",
        card(board, assignee="gone").id: 'no profile "gone"',
        card(board, model="openai:gpt").id: "OPENAI_API_KEY",
        card(board).id: "no gateway",
    }
    board.profiles_rm("gone")
    for task in board.list():
        assert reasons.pop(task.id) in task.waiting
        assert task.waiting == board.why(task.id).reason
    assert not reasons


def test_failures_back_off_and_then_block_the_card(board, start, advance):
    task = card(board)
    end(start(task))
    assert statuses(board, task) == "ready"
    end(start(task), Outcome.TIMED_OUT)
    assert board.why(task.id).reason.startswith("retries at ")
    advance(5)
    end(start(task), Outcome.STALLED, "no pulse")
    assert latest(board, task).block_reason == "Gave up after 3 failures in a row. The last: no pulse"
    board.unblock(task.id)
    end(start(task))
    assert (statuses(board, task), kinds(board, task).count("blocked")) == ("ready", 1)


def test_blameless_runs_stop_at_the_run_limit_unless_a_person_ended_them(board, start):
    board.config_set("max_runs", "3")
    task = card(board)
    for _ in range(3):
        board.claim(task.id)
        assert board.reclaim(task.id).status is Status.READY
    for outcome in (Outcome.RATE_LIMITED, Outcome.CRASHED, Outcome.RECLAIMED):
        end(start(task), outcome)
    assert "max_runs" in latest(board, task).block_reason
    assert board.unblock(task.id)[0].attempts == 0


def test_run_that_is_over_can_write_nothing(board, start):
    task = card(board)
    old = start(task)
    end(old)
    current = start(task)
    before = board.show(task.id)
    for write in (
        lambda: old.complete(summary="late"),
        lambda: old.block(task.id, "late"),
        lambda: old.comment(task.id, "late"),
        lambda: old.create("late"),
        lambda: old.link(task.id, task.id),
        lambda: old.attach(task.id, "late"),
        old.heartbeat,
        old.wait,
    ):
        with pytest.raises(RunOver):
            write()
    end(old)
    assert board.show(task.id) == before
    assert current.complete(summary="in time")[0].result == "in time"


def test_folder_in_use_cannot_be_claimed_by_hand(board, tmp_path):
    first, second = (card(board, workspace=f"dir:{tmp_path / folder}") for folder in ("site", "site/css"))
    board.claim(first.id)
    with pytest.raises(Conflict, match=f"{first.id} is writing in"):
        board.claim(second.id)


def test_parents_may_come_from_a_generator(board):
    assert board.create("child", body=None, parents=(one.id for one in [card(board)])).status == "todo"


def test_rejected_work_is_not_handed_on(board, start):
    child = card(board, "child", task := card(board, reviewer="human"))
    start(task).complete(summary="rejected words", metadata={"draft": 1})
    board.request_changes(task.id, "No.")
    board.complete(task.id, result="by hand")
    board.approve(task.id)
    assert "by hand" in (context := board.context(child.id)) and not ("rejected words" in context or "draft" in context)
