"""What a firing is handed of the one before, and how it ends with nothing to report."""

import shlex
import sys
from datetime import UTC, datetime

import pytest

from crewboard import Board, CrewboardError
from crewboard.board import notices
from crewboard.dispatch import scheduler
from crewboard.domain import clock
from crewboard.domain.chat import Address
from tests.support.cli import until
from tests.support.model import call

CHAT = Address("telegram", "7")
FIRST_DAY = datetime(2030, 1, 1, 9, tzinfo=UTC).timestamp()
STEPS = """
title: Brief
steps:
  gather: {title: Gather, assignee: writer}
  write: {title: Write, assignee: writer, needs: gather}
"""


def fire(board):
    return board.cron_run("brief").last_task_id


def daily(board):
    board.cron_add("0 9 * * *", "Brief", assignee="writer", **CHAT._asdict())


def said(board):
    with board.read() as tx:
        return [(notice.kind, notice.content["text"]) for notice in notices.unsent(tx, CHAT)]


def test_daily_briefing_on_its_60th_day_is_handed_the_59th_and_no_more_than_on_day_2(home, monkeypatch):
    def go_to(day):
        monkeypatch.setattr(clock, "now", lambda: FIRST_DAY + (day - 1) * 86400)

    handed = {}
    go_to(0)
    with Board() as board:  # on SQLite, because PostgreSQL's clock cannot be set
        board.profiles_create("writer")
        board.config_set("timezone", "UTC")
        daily(board)
        for day in range(1, 61):
            go_to(day)
            scheduler.fire_due(board)
            card = board.cron_list()[0].last_task_id
            handed[day] = board.context(card)
            board.complete([card], summary=f"News of day {day:02}.")
    assert "News of day" not in handed[1]
    assert handed[60].count("News of day") == 1
    assert "2030-02-28 09:00\nNews of day 59." in handed[60]
    assert len(handed[60]) <= len(handed[2])


def test_last_report_outlasts_silence_failure_archiving_and_gc_but_not_a_purge(board):
    daily(board)
    first = fire(board)
    board.complete([first], summary="Rates rose.")
    board.archive([first])
    board.complete([fire(board)], nothing_to_report=True)
    board.cancel([fire(board)])
    board.complete([fire(board)])
    card = fire(board)
    with board.write() as tx:
        tx.rows("UPDATE tasks SET completed_at = 1, moved_at = 1 WHERE id = ?", first)
    board.gc()
    assert "Rates rose." in board.context(card)
    board.purge([first], yes=True)
    assert "Rates rose." not in board.context(card)


def test_new_schedule_of_the_same_name_is_handed_nothing_of_the_old(board):
    daily(board)
    board.complete([fire(board)], summary="Rates rose.")
    board.cron_rm("brief")
    daily(board)
    assert "Rates rose." not in board.context(fire(board))


def test_workflows_steps_are_handed_the_last_result_and_a_silent_last_step_sends_nothing(board):
    board.cron_add("0 9 * * *", workflow=STEPS, **CHAT._asdict())
    gather, write = board.show(fire(board)).subtasks
    board.complete([gather], summary="Notes.")
    board.complete([write], summary="Rates rose.")
    root = fire(board)
    gather, write = board.show(root).subtasks
    assert "Rates rose." in board.context(gather)
    board.complete([gather], summary="The same notes.")
    board.complete([write], nothing_to_report=True)
    assert board.show(root).task.result == "Nothing to report."
    assert said(board) == [("done", "Rates rose.")]


def test_skipped_step_breaks_the_silence(board):
    board.cron_add("0 9 * * *", workflow=STEPS, **CHAT._asdict())
    gather, write = board.show(fire(board)).subtasks
    board.skip(gather)
    board.complete([write], nothing_to_report=True)
    assert [kind for kind, text in said(board) if "Gather" in text] == ["done"]


def test_goals_subtask_is_handed_the_last_result_and_its_owner_must_wait_for_it(board):
    daily(board)
    board.complete([fire(board)], summary="Rates rose.")
    with Board(run_id=board.claim(fire(board)).current_run_id) as worker:
        subtask = worker.create("Look", assignee="writer")
        with pytest.raises(CrewboardError, match="unfinished subtasks"):
            worker.complete(nothing_to_report=True)
    assert "Rates rose." in board.context(subtask.id)


def test_silence_is_never_guessed_from_words_and_is_refused_to_other_cards(board):
    daily(board)
    board.complete([fire(board)], summary="Nothing to report.")
    assert said(board) == [("done", "Nothing to report.")]
    plain = board.create("Plain", assignee="writer")
    assert "nothing_to_report" not in board.context(plain.id)
    with pytest.raises(CrewboardError, match="No schedule put up"):
        board.complete([plain.id], nothing_to_report=True)


def test_agent_and_command_can_be_silent_but_a_failed_check_is_told(board, model, kanban):
    def script(request):
        return call("kanban_complete", nothing_to_report=True) if request.title == "agent" else call("kanban_complete")

    model.script = script
    board.profiles_create("agent")
    board.profiles_create("shell", command=f"{shlex.quote(sys.executable)} -m crewboard complete --nothing-to-report")
    board.cron_add("@yearly", "agent", assignee="agent", **CHAT._asdict())
    board.cron_add("@yearly", "command", assignee="shell", **CHAT._asdict())
    board.cron_add("@yearly", "broken", assignee="shell", verify="false", max_retries=1, **CHAT._asdict())
    cards = [board.cron_run(name).last_task_id for name in ("agent", "command", "broken")]
    kanban.gateway()
    until(lambda: [board.show(card).task.status for card in cards] == ["done", "done", "blocked"])
    with board.read() as tx:
        assert [(one.kind, one.task_id) for one in notices.latest_for(tx, CHAT, 10)] == [("stopped", cards[2])]
    assert kanban("cron", "list").count("which had nothing to report") == 2
    assert "Nothing to report." in kanban("show", cards[1])
