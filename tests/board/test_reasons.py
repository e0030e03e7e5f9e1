"""Reasons are data, and no decision rests on English or on the event log."""

import errno
import json
import re
from string import Formatter

import pytest

from crewboard.board import machine_failures, notices, past, run_ending
from crewboard.domain import reasons
from crewboard.domain.chat import Address
from crewboard.domain.errors import Invalid, StorageError
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import ENGLISH, Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Verdict
from crewboard.domain.serialization import plain
from crewboard.domain.states import FAILURES, Canceller, Move, Outcome
from crewboard.store.database import MIGRATIONS
from tests.support.kernel import ask, card, latest, statuses


def test_every_code_has_english_with_named_placeholders():
    assert set(ENGLISH) == set(Code)
    for texts in ENGLISH.values():
        for text in [texts] if isinstance(texts, str) else texts:
            assert all(name.isidentifier() for _, name, _, _ in Formatter().parse(text) if name is not None)


def test_every_move_and_every_ending_that_requeues_is_a_kind_of_event():
    assert {*Move, *FAILURES, Outcome.RECLAIMED, Outcome.RATE_LIMITED} <= set(EventKind)


def test_another_language_words_a_reason_and_the_one_inside_it():
    reason = Reason(Code.BOARD_PAUSED, reason=Reason(Code.PAUSED_BY, by="李"))
    stored = reasons.load(json.dumps(plain(reason)))
    assert stored == reason
    assert (
        stored.worded({Code.BOARD_PAUSED: "看板已暂停（{reason}）", Code.PAUSED_BY: "由{by}"}) == "看板已暂停（由李）"
    )


def test_somebodys_words_are_never_read_as_a_template(board):
    task = card(board)
    ask(board, task, "Use {0.__class__} or {text}?")
    assert latest(board, task).block_cause == reasons.words("Use {0.__class__} or {text}?")
    assert board.why(task.id).reason == "needs a person: Use {0.__class__} or {text}?"


def test_a_secret_is_masked_at_any_depth():
    reason = Reason(Code.HELD_BACK, reason=Reason(Code.NOT_COMMITTED, folder="/w", error="bad key sk-1"))
    assert "sk-1" not in json.dumps(plain(reason.masked(lambda text: text.replace("sk-1", "***"))))


def test_giving_up_is_stored_as_data_on_the_task_and_its_notice(board):
    task = card(board, max_retries=1)
    chat = Address("telegram", "1")
    run_id = board.claim(task.id).current_run_id
    with board.write() as tx:
        notices.subscribe(tx, task.id, chat)
        run_ending.finish(tx, run_id, Verdict(Outcome.FAILED, error="boom"))
        (notice,) = notices.unsent(tx, chat)
    data = {"code": "gave_up", "values": {"count": 1, "error": "boom"}}
    printed = plain(latest(board, task))
    assert printed["block_reason"] == "Gave up after 1 failure in a row. The last: boom"
    assert printed["block_cause"] == notice.content["cause"] == data
    board.unblock(task.id)
    assert latest(board, task).block_cause is None


def test_a_row_with_only_text_reads_as_somebodys_words(board):
    task = card(board)
    board.block(task.id)
    board.pause()
    assert board.stats().paused_cause.code is Code.PAUSED_BY
    with board.write() as tx:
        tx.rows("UPDATE tasks SET block_reason = 'Old', block_cause = NULL")
        tx.rows("UPDATE board SET paused = 'older', paused_cause = NULL")
    assert board.why(task.id).reason == "needs a person: Old"
    assert board.stats().paused_cause == reasons.words("older")


def test_watch_refuses_an_unknown_kind_unless_the_board_holds_it(board):
    with pytest.raises(Invalid, match='Did you mean "completed"'):
        board.watch(kinds=["blocked,complete"])
    with board.write() as tx:
        tx.rows("INSERT INTO events (kind, created_at, payload) VALUES ('gave_up', 1, '{}')")
    assert next(board.watch(kinds=["gave_up"], after=0)).kind == "gave_up"


def test_a_shortage_is_told_by_its_number_and_not_its_words():
    wrapped = StorageError("kein Platz")
    wrapped.__cause__ = OSError(errno.ENOSPC, "kein Platz")
    assert machine_failures.by_number(wrapped) is True
    assert machine_failures.by_number(OSError(errno.ENOENT, "No such file", "No space left on device")) is False


def cancelled_tree(board, start):
    root = card(board)
    worker = start(root)
    step = card(worker)
    worker.complete()
    board.block(step.id)
    board.cancel(root.id, tree=True)
    return root, step


def test_retry_needs_no_event(board, start):
    root, step = cancelled_tree(board, start)
    with board.write() as tx:
        tx.rows("DELETE FROM events")
    board.retry(root.id)
    assert statuses(board, root, step) == "todo blocked"
    assert latest(board, step).block_cause.code is Code.ON_HOLD_AGAIN


def test_the_migration_finds_in_events_what_the_board_now_keeps_in_columns(board, start):
    root, step = cancelled_tree(board, start)
    idea = card(board, triage=True)
    board.edit(idea.id, title='"by": "the quorum"')
    winner = card(board)
    loser = card(board)
    card(board, "join", winner, loser, quorum=1, cancel_rest=True)
    board.complete(winner.id)
    ids = [task.id for task in (root, step, idea, winner, loser)]
    script = (MIGRATIONS / "0002_crew.sql").read_text()
    fills = re.findall(r"^UPDATE tasks SET \(?(?:canceller|was_|edited_at).*?;", script, re.M | re.S)
    with board.write() as tx:
        kept = [past.of(tx, task_id) for task_id in ids]
        tx.rows("UPDATE tasks SET canceller = NULL, cancelled_awaiting = NULL, edited_at = NULL")
        tx.rows("UPDATE tasks SET was_on_hold = 0, was_in_triage = 0")
        for fill in fills:
            tx.rows(fill)
        assert [past.of(tx, task_id) for task_id in ids] == kept
    assert [one.canceller for one in kept] == [Canceller.CALLER, Canceller.CALLER, None, None, Canceller.QUORUM]
