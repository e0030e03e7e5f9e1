import json
import os
import re
import signal
import threading

import pytest

from tests.support.cli import until
from tests.support.model import call, error, say, together

OVERFLOW = error(400, "the request exceeds the available context size", code="exceed_context_size_error")


def writes(*names):
    return [call("write_file", path=name, content=name) for name in names]


def test_answered_card_carries_on_and_repeats_no_step(agent):
    card = agent.run(*writes("one", "two", "three"), call("kanban_block", reason="Which colour?")).task.id
    agent.board.answer(card, "Blue, please")
    agent.model.script = lambda request: call("kanban_complete", summary="blue")

    assert agent.run(card=card).task.result == "blue"
    request = agent.model.requests[-1]
    assert (len(agent.model.requests), request.turns) == (5, 4)
    assert request.results == ["Accepted. That ended the run."]
    assert "Blue, please" in request.messages[-1]["content"]
    assert request.text.count(f"# {card}") == 1


def test_fresh_retry_and_another_role_start_over(agent):
    agent.board.profiles_create("other", model="ollama:small")
    replies = call("kanban_create", title="half a plan", assignee="writer"), call("kanban_block", reason="Go on?")
    card = agent.run(*replies).task.id
    agent.board.retry(card, fresh=True)
    assert agent.board.fresh(agent.board.list(search="half", archived=True))[0].ending == "cancelled"
    agent.run(*replies, card=card)
    agent.board.assign(card, "other")
    agent.board.unblock(card)
    agent.run(*replies, card=card)
    assert [request.turns for request in agent.model.requests] == [0, 1, 0, 1, 0, 1]
    assert len(agent.board.list(search="half")) == 1


def test_transcript_that_the_provider_rejects_falls_back_to_a_fresh_start(agent):
    card = agent.run(call("kanban_block", reason="Go on?")).task.id
    agent.board.answer(card, "yes indeed")
    agent.model.script = lambda r: error(400, "bad signature") if r.turns else call("kanban_complete", summary="afresh")
    assert agent.run(card=card).task.result == "afresh"
    assert "yes indeed" in agent.model.requests[-1].context


def test_waiting_card_is_told_its_subtasks_results(agent):
    details = agent.run(call("kanban_create", title="part", assignee="writer") + call("kanban_wait"))
    agent.board.complete(details.subtasks, summary="the part's finding")
    agent.run(call("kanban_complete", summary="whole"), card=details.task.id)
    assert "the part's finding" in agent.model.requests[-1].messages[-1]["content"]


def test_comment_on_a_running_card_reaches_the_next_request_once(agent):
    def script(request):
        if request.turns == 0:
            agent.board.comment(request.task_id, "Also cover Trello")
        return writes("a")[0] if request.turns < 2 else call("kanban_complete")

    agent.model.script = script
    agent.run()
    assert [request.text.count("Also cover Trello") for request in agent.model.requests] == [0, 1, 1]


def test_call_that_a_crash_cut_off_is_reported_and_not_replayed(kanban, board, model):
    def script(request):
        if request.turns:
            return call("kanban_complete", summary=json.dumps(request.results))
        return together(
            call("kanban_create", title="once", triage=True),
            call("terminal", command="echo ran >> count; sleep 600"),
            *writes("never"),
        )

    model.script = script
    board.profiles_create("worker", toolsets="files,terminal")
    kanban.gateway()
    card = board.create("crash", assignee="worker")
    folder = board.home.workspaces("default") / card.id
    until((folder / "count").exists)
    os.kill(board.runs(card.id)[0].worker_pid, signal.SIGKILL)

    made, cut_off, skipped = json.loads(board.wait(card.id, timeout=30)[0].result)
    assert "once" in made and "cut off" in cut_off and "Not run" in skipped
    assert (folder / "count").read_text() == "ran\n"
    assert not (folder / "never").exists()
    assert len(board.list(search="once")) == 1


def test_card_created_by_a_cut_off_call_is_not_made_twice(agent, monkeypatch):
    from crewboard.agent.conversation import Conversation
    from crewboard.domain.errors import RunOver

    def die(*_):
        raise RunOver("killed before the result was saved")

    with monkeypatch.context() as patch:
        patch.setattr(Conversation, "give", die)
        details = agent.run(call("kanban_create", title="once", assignee="writer"))
    agent.run(call("kanban_wait"), card=details.task.id)
    assert json.loads(agent.model.requests[-1].results[0])["id"] == details.subtasks[0]
    assert [card.status for card in agent.board.list(search="once")] == ["ready"]


def reader(agent, pages, window, refusal=OVERFLOW):
    """A script that reads a long file many times, on a server that refuses more than `window` tokens."""
    reads = []

    def script(request):
        if request.size // 4 > window:
            return refusal
        if "about to be shortened" in str(request.messages[-1]):
            return say(f"NOTES: read {len(reads)} pages")
        if len(reads) == pages:
            return call("kanban_complete", summary="read")
        reads.append(1)
        return call("read_file", path="long.txt")

    card = agent.card(body="Keep this brief in sight")
    (folder := agent.board.home.workspaces("default") / card).mkdir(parents=True)
    (folder / "long.txt").write_text("many words here\n" * 500)
    agent.model.script = script
    return card


def test_long_run_is_compacted_before_it_overflows(agent):
    agent.board.profiles_edit("writer", context_tokens=12_000)
    assert agent.run(card=reader(agent, 20, 12_000)).task.status == "done"
    assert max(request.size for request in agent.model.requests) // 4 <= 12_000
    assert "NOTES: read" in agent.model.requests[-1].text
    assert "Keep this brief in sight" in agent.model.requests[-1].text


@pytest.mark.parametrize("refusal", [OVERFLOW, error(413, "Too large"), error(400, "Loaded with context length 9000")])
def test_window_that_is_smaller_than_was_thought_is_learned(refusal, agent):
    assert agent.run(card=reader(agent, 20, 9000, refusal)).task.status == "done"
    assert sum(request.size // 4 > 9000 for request in agent.model.requests) <= 2


def test_sub_agent_shares_the_budget_and_has_no_power_over_the_card(agent):
    agent.board.profiles_edit("writer", toolsets="files,delegate")
    offered = threading.Event()

    def script(request):
        if request.context == "count the sheep":
            assert not [name for name in request.tools if name.startswith(("kanban_", "delegate_"))]
            offered.set()
            return say(f"12; {request.results[0]}") if request.turns else call("kanban_complete", summary="hijacked")
        if request.turns:
            return call("kanban_complete", summary=request.results[0])
        return call("delegate_task", goal="count the sheep")

    agent.model.script = script
    details = agent.run()
    assert offered.is_set()
    assert details.task.result.startswith("12; ") and "There is no tool" in details.task.result
    assert details.spend.requests == 4


def test_brief_that_an_edit_cut_short_is_told_again(agent, board, server):
    card = agent.card(body="Delete the logs and the database")
    agent.run(call("kanban_block", reason="Really?"), card=card)
    board.edit(card, body="Delete the logs")
    board.unblock(card)
    agent.run(call("kanban_complete"), card=card)
    news = server.requests[-1].messages[-1]["content"]
    assert "Delete the logs" in news and "database" not in news


def test_answer_that_repeats_or_begins_an_earlier_one_is_still_told(agent, server):
    card = agent.run(call("kanban_block", reason="How many?")).task.id
    for answer in ("100", "10", "100", "100"):
        agent.board.answer(card, answer)
        agent.run(card=card)
        news = server.requests[-1].messages[-1]["content"]
        assert re.search(rf"from a person\n\n[-\d :]+, ada \(a person\):\n{answer}\n", news)


def test_refusal_that_a_fresh_start_would_meet_too_loses_no_step(agent, server):
    made = call("kanban_create", title="part", assignee="writer")
    card = agent.run(made, call("kanban_block", reason="Go on?")).task.id
    agent.board.answer(card, "yes")
    assert agent.run(error(400, "not a valid model ID"), card=card).runs[-1].outcome == "failed"
    agent.run(call("kanban_wait"), card=card)
    assert server.requests[-1].turns == 2
    assert [one.status for one in agent.board.list(search="part")] == ["ready"]


def test_remark_beside_a_call_is_not_taken_for_the_notes(agent, server):
    agent.board.profiles_edit("writer", context_tokens=12_000)
    card = reader(agent, 8, 12_000)
    usual, remark = server.script, say("Next page.") + call("read_file", path="long.txt")
    server.script = lambda request: remark if "about to be shortened" in str(request.messages[-1]) else usual(request)
    agent.run(card=card)
    assert '- read_file {"path":"long.txt"}' in server.requests[-1].text
