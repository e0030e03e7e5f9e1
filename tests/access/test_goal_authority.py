"""What an orchestrator's run may change, in its own goal and in its chat's."""

import pytest

from crewboard.agent import board_tools
from crewboard.board import notices, tasks
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict, Forbidden, NotFound
from crewboard.domain.states import BlockKind, TaskKind
from crewboard.rendering import notices as notice_text
from crewboard.runs import telling
from crewboard.verbs.attachments import add_files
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


def test_workers_read_a_correction_from_chat_above_the_word_that_it_corrects(board, turn):
    goal, step, report = plan(turn)
    board.comment(goal.id, "Use 300")
    turn(body="A side question")
    _, run = turn(body="No, make it 500")
    run.edit(step.id, body="At 500 each")
    for task in (step, report):
        handed = board.context(task.id)
        assert handed.index("No, make it 500") < handed.index("Use 300")
        assert "A side question" not in handed


@on_sqlite
def test_a_changed_plan_is_not_announced_as_a_start(board, start, turn):
    goal, _, _ = plan(turn)
    with board.write() as tx:
        tx.rows("UPDATE runs SET hears_news = 1")  # as an agent's does
    board.comment(goal.id, "Leave out the north")
    planner = start(goal)
    telling.take(planner)
    planner.complete(summary="changed")
    with board.read() as tx:
        first, second = (notice_text.text(one) for one in notices.unsent(tx, HERE) if one.kind == "plan")
    assert first.endswith(f"Started as {goal.id}.")
    assert second.endswith(f"{goal.id} goes on with this plan.")


@on_sqlite
def test_a_file_from_before_a_step_was_redone_is_marked(board, start, turn, tmp_path):
    _, step, report = plan(turn)
    (tmp_path / "sums.csv").write_text("300")
    board.complete(step.id, artifacts=[str(tmp_path / "sums.csv")])
    assert "out of date" not in board.context(report.id)
    board.retry(step.id)
    assert "a new file of the same name" in board.context(step.id)
    assert "keep the old name" in board.context(step.id)
    start(step).complete(summary="At 500")
    assert "sums.csv (handed in before its card was redone" in board.context(report.id)


@on_sqlite
def test_a_later_turn_is_told_which_report_and_source_are_from_before_a_redo(board, turn, tmp_path):
    _, step, report = plan(turn)
    for name in ("old.pdf", "old.pdf.md", "new.pdf", "new.pdf.md"):
        (tmp_path / name).write_text("figures")
    board.complete(step.id)
    board.complete(report.id, artifacts=[str(tmp_path / "old.pdf")])
    board.retry(report.id)
    board.complete(report.id, artifacts=[str(tmp_path / "new.pdf")])
    later, _ = turn()
    listed = [line for line in board.context(later.id).splitlines() if ".pdf" in line]
    assert len(listed) == 4
    assert all(("out of date" in line) == ("/old.pdf" in line) for line in listed)


@on_sqlite
def test_a_turn_does_not_ask_for_a_file_that_came_while_it_thought(board, turn, tmp_path):
    goal, planner = turn()
    with board.write() as tx:
        tx.rows("UPDATE runs SET hears_news = 1")
    (tmp_path / "sales.csv").write_text("1")
    board.attach(goal.id, str(tmp_path / "sales.csv"))
    with pytest.raises(Conflict, match=r"sales\.csv"):
        planner.block(goal.id, "Where is the file?")
    telling.take(planner)
    assert planner.block(goal.id, "Which year?").status == "blocked"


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


def planned_by_agent(board, turn):
    goal, step, _ = plan(turn)
    with board.write() as tx:
        tx.rows("UPDATE runs SET hears_news = 1")  # as an agent's does
    return goal, step


@on_sqlite
def test_a_file_that_a_turn_passes_on_starts_no_second_planner(board, turn, tmp_path):
    goal, step = planned_by_agent(board, turn)
    (tmp_path / "costs.csv").write_text("300")
    _, run = turn(attach=[str(tmp_path / "costs.csv")])
    add_files(run, goal.id, ["costs.csv"])
    assert statuses(board, goal, step) == "todo ready"
    run.complete(summary="changed")
    board.complete([step.id, *(one.id for one in board.list(search="report"))])
    assert statuses(board, goal) == "done"


@on_sqlite
def test_a_planner_that_a_turn_starts_again_is_given_the_persons_words(board, turn):
    goal, _ = planned_by_agent(board, turn)
    _, run = turn(body="The rent is really 15")
    run.comment(goal.id, "See to the costs")
    assert statuses(board, goal) == "ready"
    assert "The rent is really 15" in board.context(goal.id)
