"""What an orchestrator's run may change, in its own goal and in its chat's."""

import pytest

from crewboard.agent import board_tools
from crewboard.board import notices, tasks
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict, Forbidden, NotFound
from crewboard.domain.states import BlockKind, TaskKind
from crewboard.verbs.rework import add_step
from tests.support.kernel import ask, card, latest, on_sqlite, statuses

HERE = Address("telegram", "7")
CHANGES = {
    "edit": lambda run, task: run.edit(task.id, body="other"),
    "retry": lambda run, task: run.retry(task.id),
    "skip": lambda run, task: run.skip(task.id),
    "cancel": lambda run, task: run.cancel(task.id),
}


@pytest.fixture
def turn(board, start):
    """Start a turn of a chat. The result is its card and its worker."""
    board.profiles_create("orchestrator", model="ollama:small")

    def begin(chat=HERE, **options):
        made = card(board, "message", assignee="orchestrator", **options)
        with board.write() as tx:
            tasks.update(tx, made, kind=TaskKind.CHAT_TURN, chat=str(chat))
            notices.subscribe(tx, made.id, chat)
        return made, start(made)

    return begin


def plan(turn, *arguments, **options):
    goal, planner = turn(*arguments, **options)
    step = card(planner, "step")
    report = card(planner, "report", step)
    planner.complete(summary="planned")
    return goal, step, report


def tools(board, task):
    with board.read() as tx:
        return {tool.name for tool in board_tools.for_card(tx, tasks.get(tx, task.id))}


def test_turn_redoes_and_adds_steps_in_a_finished_goal_of_its_chat(board, turn):
    goal, step, report = plan(turn)
    board.complete([step.id, report.id], result="old")
    _, run = turn()
    added = add_step(run, goal.id, "more", "writer", needed_by=[report.id])
    assert statuses(board, goal, step, added, report) == "todo done ready todo"
    run.edit(step.id, body="another product")
    run.retry(step.id)
    board.complete([step.id, added.id, report.id], result="new")
    assert latest(board, goal).result == "new"


@on_sqlite
def test_turn_cancels_steps_without_a_question_but_strands_none(board, turn):
    goal, step, report = plan(turn)
    _, run = turn()
    with pytest.raises(Conflict, match="kanban_skip"):
        run.cancel(step.id)
    run.cancel(report.id)
    assert statuses(board, goal, step, report) == "todo ready archived"


@on_sqlite
def test_only_an_orchestrator_with_a_goal_is_offered_the_tools(board, turn):
    first, _ = turn()
    assert not tools(board, first)
    goal, step, _ = plan(turn)
    assert {"kanban_edit", "kanban_retry", "kanban_skip", "kanban_add_step"} <= tools(board, goal)
    assert tools(board, first) == tools(board, goal)
    assert not tools(board, step)
    assert not tools(board, turn(Address("telegram", "8"))[0])
    assert not tools(board, turn(tenant="acme")[0])


@on_sqlite
def test_other_chats_tenants_and_workers_are_refused(board, start, turn):
    goal, step, report = plan(turn)
    for run in (turn(Address("telegram", "8"))[1], turn(tenant="acme")[1], start(step)):
        for change in CHANGES.values():
            with pytest.raises((Forbidden, NotFound)):
                change(run, report)
        with pytest.raises((Forbidden, NotFound)):
            add_step(run, goal.id, "more", "writer")


@on_sqlite
@pytest.mark.parametrize("kind", [BlockKind.HOLD, BlockKind.LIMIT, BlockKind.TREE_LIMIT, BlockKind.NO_SNAPSHOT])
def test_turn_lifts_no_limit_or_hold(board, turn, kind):
    goal, step, _ = plan(turn)
    ask(board, step, "stopped", kind)
    _, run = turn()
    for name in CHANGES.keys() - {"edit"}:
        with pytest.raises(Forbidden):
            CHANGES[name](run, step)
    with pytest.raises(Forbidden):
        run.skip(goal.id)
    with pytest.raises(Forbidden):
        run.edit(goal.id, budget="100")
    assert latest(board, step).block_kind is kind


@on_sqlite
def test_turn_gets_past_no_review(board, start, turn):
    _, step, _ = plan(turn)
    board.edit(step.id, reviewer="human")
    _, run = turn()
    with pytest.raises(Forbidden):
        run.skip(step.id)
    start(step).complete(summary="done")
    for refused in (run.skip, run.retry, run.approve):
        with pytest.raises(Forbidden):
            refused(step.id)
    with pytest.raises(Forbidden):
        run.edit(step.id, result="better")


@on_sqlite
def test_redoing_and_adding_stop_at_the_limits(board, start, turn):
    board.config_set("max_runs", "2")
    board.config_set("tree_cards", "2")
    goal, step, _ = plan(turn)
    _, run = turn()
    start(step).complete(summary="once")
    run.retry(step.id)
    start(step).complete(summary="twice")
    with pytest.raises(Forbidden, match="2 runs"):
        run.retry(step.id)
    with pytest.raises(Forbidden, match="tree_cards"):
        add_step(run, goal.id, "more", "writer")
    assert statuses(board, step) == "done"
