"""A worker's question with choices and a default, through real processes."""

import os
import pty
import select
import subprocess
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from crewboard import Board
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.fleet import Host
from tests.support.kernel import card, kinds
from tests.support.model import call

LONG = "用蓝色，因为它和公司的标志以及去年的年度报告保持一致"  # over 64 bytes


def asking(model, *questions):
    """Have the model ask each question in turn, then finish."""
    replies = [call("kanban_block", **question) for question in questions]
    replies.append(call("kanban_complete", summary="painted"))
    model.script = lambda request: replies[request.turns]


def test_a_button_a_number_and_the_default_answer_in_chat(board, kanban, model):
    board.profiles_create("writer")
    board.config_set("timezone", "Asia/Kathmandu")
    asking(
        model,
        {"reason": "Which colour?", "choices": ["/kanban pause", LONG], "default": LONG, "timeout": "4h"},
        {"reason": "Which size?", "choices": ["Small", "Large"]},
        {"reason": "Which finish?", "choices": ["Matt", "Gloss"], "default": "Matt", "timeout": 1},
    )
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        chat.say("@writer paint it")
        colour = chat.wait_for("Which colour?")
        deadline = board.show(model.requests[0].task_id).offer.default_at
        on_their_clock = datetime.fromtimestamp(int(deadline), ZoneInfo("Asia/Kathmandu"))
        assert f"2. {LONG}\nWith no answer by {on_their_clock:%Y-%m-%d %H:%M}" in colour.text
        chat.press(colour, LONG)
        chat.wait_for("Which size?")
        chat.say("2")
        finish = chat.wait_for("Which finish?")
        chat.wait_for('its default was taken: "Matt"')
        chat.wait_for("painted")
        chat.press(finish, "Gloss")
        chat.wait_for("has already taken its default")
    comments = board.show(model.requests[0].task_id).comments
    assert [one.body for one in comments if not one.run_id] == [LONG, "Large", "Gloss"]
    assert 'the default was taken: "Matt". No person chose it.' in model.requests[-1].messages[-1]["content"]


def test_an_unattended_run_takes_defaults_until_its_limit(board, kanban):
    board.config_set("max_runs", "2")
    board.profiles_create("writer", command="kanban block 'Go on?' --choice yes --choice no --default yes --timeout 1s")
    task = card(board)
    process = kanban.start("run", "--resume", task.id, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert "reset the limit" in process.communicate(timeout=60)[1]
    details = board.show(task.id)
    assert [run.outcome for run in details.runs] == ["blocked", "blocked"]
    assert details.task.block_kind == "limit"


def test_the_prompt_lists_the_choices_and_gives_way_to_the_default(board, kanban, model):
    board.profiles_create("writer")
    asking(
        model,
        {"reason": "Which size?", "choices": ["Small", "Large"]},
        {"reason": "Which finish?", "choices": ["Matt", "Gloss"], "default": "Matt", "timeout": 2},
    )
    task = card(board)
    ours, theirs = pty.openpty()
    process = kanban.start("run", "--resume", task.id, stdin=theirs, stderr=theirs)
    seen = b""

    def read_until(text):
        nonlocal seen
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 65536)

    read_until(b"2. Large\r\nYour answer: ")
    os.write(ours, b"2\n")
    read_until(b"Done in")
    assert process.wait(30) == 0
    assert [one.body for one in board.show(task.id).comments if not one.run_id] == ["Large"]
    os.close(ours)
    os.close(theirs)


def test_two_hosts_that_were_down_at_the_deadline_give_each_default_once(postgres_url, s3, kanban, tmp_path):
    shared = {**s3.fresh(), "KANBAN_DATABASE_URL": postgres_url}
    hosts = [Host(kanban, tmp_path / name, shared) for name in ("one", "two")]
    board = hosts[0].board
    tasks = [board.create("by hand") for _ in range(6)]
    for seconds, task in enumerate(tasks, 1):
        with Board(home=tmp_path / "one", private=shared, run_id=board.claim(task.id).current_run_id) as worker:
            worker.block(task.id, "Which?", choices=["A", "B"], default="B", timeout=1 + seconds / 3)
    until(lambda: board.show(tasks[0].id).offer.default_at < time.time(), "the first deadline")
    for host in hosts:
        host.start()
    until(lambda: all(task.status == "ready" for task in board.fresh(tasks)), "every default")
    assert [kinds(board, task).count("defaulted") for task in tasks] == [1] * len(tasks)
    for host in hosts:
        host.board.close()
