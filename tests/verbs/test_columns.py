import pytest

from crewboard import Status
from crewboard.board import run_ending
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.services.overview import overview, selection
from crewboard.verbs import columns


def card_in(board, status):
    task = board.create("a card", triage=status == "triage", at="1h" if status == "todo" else None)
    if status in ("running", "review"):
        run = board.claim(task.id).current_run_id
    if status == "review":
        with board.write() as tx:
            run_ending.finish(tx, run, Verdict(Outcome.REVIEW))
    if finish := {"blocked": board.block, "done": board.complete, "archived": board.archive}.get(status):
        finish(task.id)
    assert board.show(task.id).task.status == status
    return task


def test_every_offered_move_arrives_and_every_other_is_refused_with_a_reason(board):
    for source in Status:
        for target in Status:
            task = card_in(board, source)
            if source is target or source in columns.sources(target):
                expected = Status.READY if target is Status.TODO and source is not target else target
                assert board.move(task.id, target).status is expected, (source, target)
            else:
                with pytest.raises(Conflict, match=columns.refusal(target)):
                    board.move(task.id, target)
                assert board.show(task.id).task.status is source


def test_columns_are_counted_ordered_and_filtered(board):
    board.profiles_create("scribe", command="true")
    board.create("low", tenant="acme")
    board.create("high 100%", tenant="zeta", priority=2, assignee="scribe")
    for task in reversed([board.create("finished last", tenant="acme"), board.create("finished first")]):
        board.complete(task.id)

    def seen(size=5, search="", tenant="", assignee=""):
        view = overview(board, {Status.READY: size, Status.DONE: size}, search=search, tenant=tenant, assignee=assignee)
        assert view.tenants == ["acme", "zeta"]
        return [(column.count, *(card.task.title for card in column.cards)) for column in view.columns]

    assert seen(1) == [(2, "high 100%"), (2, "finished last")]
    assert seen(tenant="acme") == [(1, "low"), (1, "finished last")]
    assert seen(assignee="scribe") == seen(search="%") == [(1, "high 100%"), (0,)]


def shown(board, status):
    return {one.id: one.shown for one in selection(board, status, 1000, search="", tenant="", assignee="")}


def test_a_card_that_changed_since_it_was_shown_is_not_moved(board):
    for change in (board.complete, board.unblock, lambda task_id: board.edit(task_id, body="new")):
        task = card_in(board, "blocked")
        state = shown(board, Status.BLOCKED)[task.id]
        change(task.id)
        before = board.show(task.id).task
        with pytest.raises(Conflict, match="has moved on"):
            board.move(task.id, "ready", state=state)
        assert board.show(task.id).task == before


def test_a_change_just_before_the_write_is_noticed_too(board, monkeypatch):
    task = card_in(board, "blocked")
    state = shown(board, Status.BLOCKED)[task.id]
    with board.on(board.board) as other:
        monkeypatch.setattr(columns, "share_changes", lambda *_: other.complete(task.id, result="kept"))
        with pytest.raises(Conflict, match="has moved on"):
            board.move(task.id, "ready", state=state)
    assert board.show(task.id).task.result == "kept"


def test_many_cards_change_all_or_none(board):
    ids = [card_in(board, "triage").id for _ in range(3)]
    states = shown(board, Status.TRIAGE)
    board.edit(ids[-1], title="changed")
    for change in ({"status": "done"}, {"status": "ready"}, {"assignee": "writer"}, {"priority": 2}):
        with pytest.raises(Conflict, match="has moved on"):
            board.bulk(list(states), states=list(states.values()), **change)
    with pytest.raises(Conflict, match="was dropped"):
        board.bulk([*ids, card_in(board, "archived").id], status="ready")
    with pytest.raises(Conflict, match="cannot be made ready"):
        board.bulk([*ids, board.create("child", parents=ids).id], status="ready")
    assert {(task.status, task.assignee, task.priority) for task in board.list(status="triage")} == {
        ("triage", None, 0)
    }
    assert len(board.list(status="triage")) == 3

    assert [task.priority for task in board.bulk(ids, priority=0)] == [0] * 3
    assert [task.assignee for task in board.bulk(ids, assignee="writer")] == ["writer"] * 3
    for status in ("ready", "blocked", "done", "archived"):
        assert [task.status for task in board.bulk(ids, status=status)] == [status] * 3


def test_a_role_that_cannot_work_is_named_behind_a_pause_and_a_parent(board):
    board.profiles_create("keyless")
    (board.home.profiles / "keyless/profile.toml").write_text('model = "anthropic:claude-sonnet-4-5"\n')
    board.pause()
    parent = board.create("ready", assignee="keyless")
    board.create("waits", assignee="keyless", parents=[parent.id])
    board.create("sound", assignee="writer")
    view = overview(board, {Status.TODO: 5, Status.READY: 5}, search="", tenant="", assignee="")
    troubles = [str(card.trouble) for column in view.columns for card in column.cards]
    assert ["ANTHROPIC_API_KEY" in trouble for trouble in troubles] == [True, True, False]
