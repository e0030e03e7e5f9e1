"""`run`, `specify` and `decompose`, as a person types them."""

import json
import os
import pty
import select
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from tests.support.cli import until
from tests.support.model import ScriptedModel, call, say, steps, together


def asking_writer(request):
    if request.title == "Write a note":
        return call("kanban_create", title="Draft", assignee="writer") + call("kanban_complete", summary="planned")
    if "In French" not in request.text:
        return call("kanban_block", reason="Which language?")
    write = call("write_file", path="note.md", content="Bonjour")
    return write + call("kanban_complete", summary="the note is ready", artifacts=["note.md"])


def test_goal_without_a_terminal_says_how_to_answer_and_is_resumed(kanban, board, model):
    model.script = asking_writer
    refusal = kanban.refused("run", "Write a note", "--tenant", "acme", "--budget", "500k")
    root, draft = (next(card for card in board.list() if card.title == title) for title in ("Write a note", "Draft"))
    assert "Which language?" in refusal
    assert f"kanban answer {draft.id}" in refusal
    assert f"kanban run --resume {root.id}" in refusal
    assert "- researcher: Searches" in model.requests[0].system
    assert draft.tenant == "acme"
    assert [entry.outcome for entry in board.audit() if entry.verb == "run"] == ["done"]

    board.answer(draft.id, "In French")
    delivery = kanban.json("run", "--resume", root.id)
    assert "the note is ready" in delivery["result"]
    assert [Path(file["path"]).read_text() for file in delivery["files"]] == ["Bonjour"]
    assert delivery["spend"]["requests"] == len(model.requests) == 3


def test_question_is_asked_at_a_terminal(kanban, model, tmp_path):
    model.script = asking_writer
    ours, theirs = pty.openpty()
    options = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE, "env": {"TERM": "xterm", "COLUMNS": "120"}}
    process, seen = kanban.start("run", "Write a note", cwd=tmp_path, **options), b""

    def read_until(text):
        nonlocal seen
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 65536)

    read_until(b"Your answer: ")
    os.write(ours, b"In French\n")
    read_until(b"Done in")
    assert b"the note is ready" in process.communicate(timeout=30)[0]
    assert (process.returncode, b"Which language?" in seen, b"2/2 finished" in seen) == (0, True, True)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP], ids=["Ctrl-C", "closed terminal"])
def test_interrupt_queues_the_card_without_blame(kanban, board, model, number):
    over = threading.Event()
    model.script = lambda _: over.wait(60) and call("kanban_complete")
    process = kanban.start("run", "Think", stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    root = model.wait_for(1).task_id
    process.send_signal(number)
    assert f"kanban run --resume {root}" in process.communicate(timeout=30)[1]
    over.set()
    card = board.show(root).task
    assert (process.returncode, card.status, card.failures) == (130, "ready", 0)


def test_ideas_are_specified_and_decomposed_without_a_gateway(kanban, board, model):
    def script(request):
        if "kanban_specified" in request.tools:
            return call("kanban_specified", title=request.title.replace("Specify:", "Build"), body="## Goal")
        if request.title == "Build a shed":
            parts = (call("kanban_create", title=part, assignee="writer") for part in ("walls", "roof"))
            return together(*parts, call("kanban_complete"))
        return call("kanban_complete", summary=f"did {request.title}")

    model.script = script
    shed, _ = (board.create(title, body="of oak", triage=True) for title in ("a shed", "a fence"))
    specified = kanban.json("specify", "--all")["tasks"]
    assert [(card["title"], card["body"], card["status"]) for card in specified] == [
        ("Build a shed", "## Goal", "ready"),
        ("Build a fence", "## Goal", "ready"),
    ]
    assert all("of oak" in request.context for request in model.requests)
    assert "of oak" in board.show(shed.id).comments[0].body

    assert "roof" in kanban("decompose", shed.id)
    assert "did walls" in board.show(shed.id).task.result


def test_key_in_the_command_s_environment_reaches_a_gateway_that_lacks_it(kanban, board):
    key = "sk-only-in-this-shell"
    board.pause()  # until the provider is pointed at the scripted model
    kanban.gateway()
    said = kanban.refused("run", "Say hello", env={"DEEPSEEK_API_KEY": key})
    assert "deepseek:deepseek-flash, because DEEPSEEK_API_KEY is set" in said
    assert "Saved DEEPSEEK_API_KEY" in said
    assert "The board is paused" in said
    assert key not in said

    with ScriptedModel() as model:
        board.config_set("base_url", model.url)
        board.resume()
        assert json.loads(kanban("run", "--resume", board.list()[0].id, "--json"))["result"] == "did Say hello"
        assert model.requests[0].headers["authorization"] == f"Bearer {key}"


def test_review_is_decided_at_the_prompt(kanban, board):
    board.profiles_create("sh", command="echo draft")
    task = board.create("note", assignee="sh", reviewer="human")
    ours, theirs = pty.openpty()
    os.write(ours, b"Shorter\nsend back\nApprove\n")
    process = kanban.start("run", "--resume", task.id, stdin=theirs, stdout=subprocess.PIPE)
    assert b"draft" in process.communicate(timeout=60)[0]
    assert (len(board.runs(task.id)), [one.body for one in board.show(task.id).comments]) == (2, ["Shorter"])
    os.close(ours)
    os.close(theirs)


def test_card_is_not_done_by_a_plan_that_made_no_subtask(kanban, board, model):
    replies = call("kanban_complete", summary="planned"), say("1. Build"), say('{"status": "done", "summary": "ok"}')
    model.script = steps(*replies)
    card = board.create("Build the site", triage=True)
    assert "waits for your review: 1. Build" in kanban.refused("decompose", card.id)
    assert "Create them first" in model.requests[1].results[0]


def test_workspace_is_named_when_no_file_was_handed_over(kanban, board, model):
    model.script = steps(call("write_file", path="note.md", content="Hi") + call("kanban_complete", summary="made"))
    assert f"Its workspace is {board.home.workspaces('default')}" in kanban.run("run", "Write a note").stderr


def test_goal_that_nothing_can_move_on_is_not_waited_for(kanban, board):
    board.profiles_create("quick", command="true")
    made = board.workflow("steps: {a: {assignee: quick}, b: {assignee: quick, needs: [a]}}")
    board.cancel(made.steps["a"])
    board.unblock(made.id)
    assert f"`kanban retry {made.steps['a'][0]}`" in kanban.refused("run", "--resume", made.id)


def test_card_that_is_nobodys_is_not_waited_for(kanban, board):
    assert "nobody is assigned" in kanban.refused("run", "--resume", board.create("idea").id)


def test_the_tree_is_redrawn_below_what_was_said_at_the_prompt(kanban, board, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    board.profiles_create("failer", command="false")
    card = board.create("card", assignee="failer", max_retries=1)
    ours, theirs = pty.openpty()
    process = kanban.start("run", "--resume", card.id, stdin=theirs, stderr=theirs)

    def read_to_prompt():
        seen = b""
        while b"or a comment: " not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 65536)
        return seen

    read_to_prompt()
    os.write(ours, b"No\n")
    after_remark = read_to_prompt().split(b"still waits for a choice.")[1]
    os.write(ours, b"cancel\n")
    assert process.wait(30) == 1
    os.close(ours)
    os.close(theirs)
    cursor_up = b"\x1b[1A"
    assert cursor_up not in after_remark.split(card.id.encode())[0]


def test_prompt_answers_only_what_it_showed_and_acts_only_on_a_choice(kanban, board):
    board.profiles_create("asker", command='[ $KANBAN_RUN -gt 2 ] && exit 1; kanban block "Question $KANBAN_RUN"')
    card = board.create("card", assignee="asker", max_retries=1)
    ours, theirs = pty.openpty()
    process, seen = kanban.start("run", "--resume", card.id, stdin=theirs, stderr=theirs), b""

    def answer(prompt, text, meanwhile=lambda: None):
        nonlocal seen
        while prompt not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 65536)
        seen = b""
        meanwhile()
        os.write(ours, text)

    def answer_elsewhere():
        board.answer(card.id, "blue")
        until(lambda: board.show(card.id).task.block_reason == "Question 2")

    answer(b"Your answer: ", b"too late\n", answer_elsewhere)
    answer(b"Your answer: ", b"one\ntwo\n")
    answer(b"or a comment: ", b"No, too expensive\n")
    answer(b"or a comment: ", b"Cancel.\n")
    assert process.wait(30) == 1
    assert [comment.body for comment in board.show(card.id).comments] == [
        "blue",
        "too late",
        "one\ntwo",
        "No, too expensive",
    ]
    os.close(ours)


def test_run_dispatch_and_doctor_agree_that_a_task_with_no_key_cannot_run(board, kanban):
    board.profiles_create("keyless", model="deepseek:deepseek-flash")
    task = board.create("no key", assignee="keyless")
    assert f"{task.id} cannot run: deepseek:deepseek-flash needs a key" in kanban.refused("run", "--resume", task.id)
    assert "Started 0 runs. Left: 1 ready" in kanban("dispatch")
    assert f"{task.id}: deepseek:deepseek-flash needs a key" in kanban.run("doctor").stdout
