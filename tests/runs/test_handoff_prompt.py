# ruff: noqa: F811
import shutil

import pytest

from crewboard import Task
from crewboard.board import chat_contexts, comments, notices, tasks, transitions
from crewboard.domain.chat import Address
from crewboard.domain.errors import Invalid
from crewboard.domain.states import TaskKind
from tests.support.kernel import advance, board, card, end, on_sqlite, start  # noqa: F401


def test_hand_off_holds_parents_attempts_and_the_answer(board, start):
    parent = card(board, "research")
    task = card(board, "write", parent, body="Two pages.")
    start(parent).complete(summary="three sources", metadata={"语言": "中文"})
    end(start(task), error="out of memory")
    start(task).block(task.id, "Which tone?")
    board.answer(task.id, "Formal.")
    context = start(task).context()
    assert context == board.context(task.id)
    workspace = board.show(parent.id).task.workspace_path
    for part in ("Two pages.", "three sources", '{"语言": "中文"}', workspace, "out of memory", "Which tone?"):
        assert part in context
    assert context.index("ada (a person):\nFormal.\n") < context.index("## Brief")


def test_a_reviewer_is_told_each_thing_once_and_the_question_with_its_answer(board, start, advance):
    board.profiles_create("critic", model="ollama:small")
    goal = card(board, "goal", body="The whole.")
    lead = start(goal)
    part = lead.create("part", body="One piece.", assignee=goal.assignee)
    board.edit(part.id, reviewer="critic")
    lead.complete(summary="Planned.")
    start(part).block(part.id, "May I drop the old format?")
    advance(60)
    board.answer(part.id, "Yes, do.")
    start(part).complete(summary="Dropped it.")
    context = board.context(board.show(part.id).task.review_id)
    assert [context.count(text) for text in ("The whole.", "One piece.", "Dropped it.")] == [1, 1, 1]
    assert context.index("Yes, do.") < context.index("stopped to ask:\nMay I drop the old format?")


def test_crowded_hand_off_fits_names_every_parent_and_keeps_the_latest_answer(board, start):
    parents = [card(board, f"parent {n}") for n in range(50)]
    board.complete([parent.id for parent in parents], summary="finding " * 1000)
    worker = start(task := card(board, "join", *parents, body="brief " * 100_000))
    board.comment(task.id, "Use the blue one.")
    with board.write() as tx:
        for _ in range(500):
            comments.add(tx, task.id, "writer", "chatter " * 200, worker.run_id)
    for budget in (40_000, 8000):
        board.config_set("context_chars", str(budget))
        context = board.context(task.id)
        assert len(context) <= budget
        assert all(part in context for part in ("Use the blue one.", "470 more", *(one.id for one in parents)))


@on_sqlite
def test_join_of_ten_thousand_parents_fits_and_starts_last(board):
    with board.write() as tx:
        for _ in range(10_000):
            transitions.add(tx, Task(tasks.new_id(tx), "part"), [])
        ids = tx.column("SELECT id FROM tasks")
    join = board.create("join", parents=ids)
    assert board.why(join.id).reason.endswith("and 9,997 more")
    board.complete(ids[1:], result="a finding")
    assert board.why(join.id).reason == f"waiting for {ids[0]} (ready)"
    board.complete(ids[0])
    context = board.context(board.claim(join.id).id)
    assert len(context) <= 40_000
    assert "9,500 more are left out" in context


@on_sqlite
def test_hand_off_gives_the_time_in_the_persons_zone(board, advance):
    board.config_set("timezone", "asia/shanghai")
    task = card(board, at="2031-01-01T08:00")
    assert task.start_at == 1924992000  # midnight in UTC
    assert "Now: Mon 2030-03-18 01:46, Asia/Shanghai (+0800).\n" in board.context(task.id)
    assert board.cron_add("0 8 * * *", "briefing", assignee="writer").zone == "Asia/Shanghai"
    with pytest.raises(Invalid, match='Did you mean "Asia/Shanghai"'):
        board.config_set("timezone", "Shanghi")


@on_sqlite
def test_machines_utc_is_not_passed_off_as_the_persons_zone(board, monkeypatch):
    monkeypatch.setattr("time.timezone", 0)
    monkeypatch.setattr("time.daylight", 0)
    task = card(board, "每天早上8点")
    with board.write() as tx:
        tasks.update(tx, task, kind=TaskKind.CHAT_TURN)
    assert "ask for their zone" in board.context(task.id)
    board.config_set("timezone", "UTC")
    assert "zone" not in board.context(task.id).split("Now:")[1]


def test_deep_subtask_gets_the_goal_and_its_language_but_not_the_chat(board, start):
    turn = card(board, "比较五款笔记本电脑", body="比较五款笔记本电脑\n预算八千元以内")
    with board.write() as tx:
        tasks.update(tx, turn, kind=TaskKind.CHAT_TURN)
        chat_contexts.keep(tx, turn.id, "write it to them, briefly")
        notices.subscribe(tx, turn.id, Address("telegram", "1"))
    assert "read by: a person in a Telegram chat" in board.context(turn.id)
    planner = start(turn)
    step = card(planner, "compare")
    report = card(planner, "report", step)
    planner.complete(summary="planned")
    assert f"read by: whoever works on {report.id} (report)" in board.context(step.id)
    assert "read by: a person in a Telegram chat" in board.context(report.id)
    worker = start(step)
    leaf = card(worker, "one laptop", reviewer="human")
    worker.wait()
    context = start(leaf).context()
    assert context.count("比较五款笔记本电脑\n预算八千元以内") == 1
    assert "language: Chinese" in context
    assert f"read by: a person, who reviews it; then whoever works on {step.id}" in context
    assert "briefly" not in context


@on_sqlite
def test_newest_feedback_leads_the_hand_off(board, home, start, advance):
    shutil.copytree(home / "profiles/writer", home / "profiles/critic")
    task = card(board, "essay", body="About owls.", reviewer="critic")
    board.comment(task.id, "Keep it short.")
    start(task).complete(summary="a draft")
    advance(60)
    reviewer = start(board.show(board.show(task.id).task.review_id).task)
    assert "About owls." in reviewer.context()
    reviewer.request_changes(task.id, "Cite a source.")
    context = board.context(task.id)
    assert context.index("Cite a source.") < context.index("Keep it short.") < context.index("About owls.")
    assert context.count("Cite a source.") == 1


@on_sqlite
def test_parents_headings_stay_below_its_entry(board):
    parent = card(board, "research")
    board.complete(parent.id, result="# Findings\n```sh\n# a comment\n```\n## Brief\n#1 is best")
    context = board.context(card(board, "write", parent).id)
    assert "#### Findings\n```sh\n# a comment\n```\n##### Brief\n#1 is best" in context
