"""Saved messages are replaced only by a shorter form that the provider has accepted."""

import pytest

from crewboard.board import transcripts
from tests.agent.test_resumption import OVERFLOW, writes
from tests.support.model import call, say


@pytest.fixture
def card(agent):
    """An answered card with four steps behind it."""
    steps = *writes("one", "two", "three"), call("kanban_block", reason="Go on?")
    card = agent.run(*steps, card=agent.card(body="The brief")).task.id
    agent.board.answer(card, "yes")
    return card


@pytest.mark.parametrize("refused", ["", "The brief"], ids=["every request", "every request with the brief"])
def test_server_that_only_overflows_loses_no_saved_step(refused, card, agent, server):
    server.script = lambda request: OVERFLOW if refused in request.text or request.turns else say("ready")
    assert agent.run(card=card).runs[-1].outcome == "failed"
    assert agent.run(call("kanban_complete"), card=card).task.status == "done"
    assert server.requests[-1].turns == 4


def test_shorter_form_is_saved_once_it_is_answered(card, agent, server):
    def script(request):
        if "about to be shortened" in str(request.messages[-1]):
            return say("NOTES: three files")
        return OVERFLOW if request.turns > 1 else call("kanban_block", reason="More?")

    server.script = script
    agent.run(card=card)
    with agent.board.read() as tx:
        saved = "".join(transcripts.of(tx, card))
    assert "NOTES: three files" in saved and "More?" in saved and "write_file" not in saved
