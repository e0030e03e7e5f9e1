import pytest

from crewboard import Status
from crewboard.board import run_lifecycle
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.services.overview import overview
from crewboard.verbs import columns


def card_in(board, status):
    task = board.create("a card", triage=status == "triage", at="1h" if status == "todo" else None)
    if status in ("running", "review"):
        run = board.claim(task.id).current_run_id
    if status == "review":
        with board.write() as tx:
            run_lifecycle.finish(tx, run, Verdict(Outcome.REVIEW))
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
