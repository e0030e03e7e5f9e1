"""Whole stories, through the command, a gateway and agents that talk HTTP to the scripted model."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.cli import until
from tests.support.model import call, say, together


def test_question_is_answered_and_the_card_finishes_as_a_second_run(kanban, board, model):
    def script(request):
        if "Make it 60 seconds" in request.text:
            return call("kanban_complete", summary="a 60 second video")
        return call("kanban_block", reason="How long should the video be?")

    model.script = script
    kanban("profiles", "create", "video-worker")
    kanban.gateway()
    title = "make a video about kanban"
    card = kanban.json("create", title, "--assignee", "video-worker", "--tenant", "video-pipeline")["id"]

    assert "How long should the video be?" in kanban.refused("wait", card)
    assert "How long should the video be?" in kanban("context", card)
    assert "How long should the video be?" in kanban("list")
    kanban("comment", card, "Make it 60 seconds")
    assert board.show(card).task.status == "blocked"
    kanban("unblock", card)

    assert "a 60 second video" in kanban("wait", card)
    assert [run["outcome"] for run in kanban.json("runs", card)] == ["blocked", "completed"]


def relay(request):
    """Read each parent's notes, then write them out again with a line of its own."""
    notes = re.findall(r"^Workspace: (.*)$", request.context.partition("## Results")[2], re.MULTILINE)
    if request.turns == 0 and notes:
        return together(*(call("read_file", path=f"{folder}/notes.md") for folder in notes))
    write = call("write_file", path="notes.md", content="".join(request.results) + f"by {request.title}\n")
    return write + call("kanban_complete", summary=f"summary of {request.title}", artifacts=["notes.md"])


def test_pipeline_and_fan_in_hand_on_summaries_and_files(kanban, board, model):
    model.script = relay
    board.profiles_create("worker")
    kanban.gateway()
    watching = kanban.start("watch", "--after", "0", stdout=subprocess.PIPE, text=True)

    chain = []
    for title in ("research", "script", "video"):
        chain.append(board.create(title, assignee="worker", parents=chain[-1:]).id)
    researchers = [board.create(f"product {n}", assignee="worker").id for n in range(5)]
    synthesis = board.create("synthesis", assignee="worker", parents=researchers).id
    board.wait([chain[-1], synthesis], timeout=60)

    def delivered(card):
        return Path(board.attachments(card)[0].path).read_text().splitlines()

    assert delivered(chain[-1]) == ["by research", "by script", "by video"]
    assert delivered(synthesis) == [*(f"by product {n}" for n in range(5)), "by synthesis"]
    handed = {request.title: request.context for request in model.requests}
    assert "summary of script" in handed["video"]
    assert all(f"summary of product {n}" in handed["synthesis"] for n in range(5))
    seen = set()
    while not {"created", "linked", "claimed", "spawned", "completed"} <= seen:
        seen.update(watching.stdout.readline().split()[:3])


def test_synthesiser_that_is_created_first_starts_last_with_one_slot(kanban, board, model):
    def script(request):
        if request.title != "plan":
            return call("kanban_complete", summary=f"did {request.title}")
        if "did synthesis" in request.text:
            return call("kanban_complete", summary="all done")
        if request.turns == 0:
            titles = ["synthesis", *(f"research {n}" for n in range(5))]
            return together(*(call("kanban_create", title=title, assignee="worker") for title in titles))
        last, *first = [json.loads(result)["id"] for result in request.results]
        return together(*(call("kanban_link", parent_id=one, child_id=last) for one in first), call("kanban_wait"))

    model.script = script
    board.profiles_create("worker")
    kanban.gateway("--max-workers", 1)
    plan = board.create("plan", assignee="worker")

    assert board.wait(plan.id, timeout=60)[0].result == "all done"
    assert [request.title for request in model.requests[-2:]] == ["synthesis", "plan"]


def test_runaway_tree_stops_with_one_question_and_an_idle_board_calls_no_model(kanban, board, model):
    model.script = lambda request: (
        say("42")
        if request.title == "prose"
        else together(*[call("kanban_create", title="more", assignee="worker")] * 2, call("kanban_complete"))
    )
    board.profiles_create("worker")
    board.config_set("tree_cards", "10")
    kanban.gateway()
    root, prose = board.create("grow", assignee="worker"), board.create("prose", assignee="worker")

    until(lambda: board.stats().by_status.keys() <= {"todo", "blocked", "done", "review"}, "the board to settle")
    assert [card.id for card in board.list(status="blocked")] == [root.id]
    assert "limit of 10 cards" in kanban("why", root.id)
    assert len(board.list()) == 12
    assert (board.show(prose.id).task.result, len(board.runs(prose.id))) == ("42", 1)
    asked = len(model.requests)
    kanban("dispatch")
    kanban("gateway", "stop")
    assert len(model.requests) == asked
