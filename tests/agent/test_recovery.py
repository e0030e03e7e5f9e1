import pytest

from tests.support.model import busy, call, error, say

RISK = error(400, "Content Exists Risk")
DONE = call("kanban_complete", summary="done")
ASK = call("kanban_block", reason="Go on?")


def card_with_pages(agent, **options):
    card = agent.card(**options)
    folder = agent.board.home.workspaces("default") / card
    folder.mkdir(parents=True)
    for name in "abcd":
        (folder / name).write_text(f"PAGE-{name} " + "many words here\n" * 200)
    return card


def reads(names):
    return [call("read_file", path=name) for name in names]


def answered(agent):
    """A card that has read four pages, asked a question and got its answer."""
    card = agent.run(*reads("abcd"), ASK, card=card_with_pages(agent)).task.id
    agent.board.answer(card, "yes")
    return card


def said(details):
    return "\n".join(comment.body for comment in details.comments)


def test_filtered_result_gives_way_to_a_note_and_the_rest_stays(agent, server):
    replies = [*reads("abc"), DONE]
    server.script = lambda request: RISK if "PAGE-b" in request.text else replies[request.turns]
    details = agent.run(card=card_with_pages(agent))
    last = server.requests[-1].text
    assert (details.task.status, len(details.runs), len(server.requests)) == ("done", 1, 5)
    assert "PAGE-a" in last and "PAGE-c" in last and "content filter" in last
    assert "results of 1 step" in said(details) and "Content Exists Risk" in said(details)


def test_resumed_card_goes_back_as_far_as_the_filter_needs(agent, server):
    card = answered(agent)
    server.script = lambda request: RISK if "PAGE-c" in request.text else DONE
    assert agent.run(card=card).task.status == "done"
    assert server.requests[-1].turns == 5
    assert "PAGE-a" in server.requests[-1].text


def test_filtered_brief_blocks_the_card_with_the_reason(agent, server):
    task = agent.run(RISK).task
    assert (task.status, task.block_kind, task.failures, len(server.requests)) == ("blocked", "obstacle", 0, 1)
    assert "Content Exists Risk" in task.block_reason


def test_filtered_edit_blocks_a_resumed_card_and_loses_no_result(agent, server):
    card = answered(agent)
    agent.board.edit(card, body="FORBIDDEN")
    server.script = lambda request: RISK if "FORBIDDEN" in request.text else DONE
    assert agent.run(card=card).task.status == "blocked"
    agent.board.edit(card, body="harmless")
    agent.board.unblock(card)
    assert agent.run(card=card).task.status == "done"
    assert server.requests[-1].text.count("PAGE-") == 4


def test_starting_over_is_the_last_resort_and_says_so(agent, server):
    card = answered(agent)
    server.script = lambda request: RISK if request.turns else DONE
    details = agent.run(card=card)
    assert details.task.status == "done"
    assert "Started over" in said(details)


def test_unreadable_call_is_asked_for_again_and_pauses_nothing(agent, server):
    slip = error(500, "error parsing tool call: raw='{'")
    server.script = lambda request: DONE if "could not be read" in request.text else slip
    assert agent.run().task.status == "done"
    assert agent.run(slip).runs[-1].outcome == "failed"
    assert len(server.requests) == 2 + 4
    assert "[paused]" not in "".join(agent.log)


@pytest.mark.parametrize(
    "refusal", [error(429, "Request too large for gpt-5.1"), error(400, "Prompt exceeds max length", code="1261")]
)
def test_resumed_card_that_is_too_large_is_compacted(refusal, agent, server):
    card = answered(agent)
    limit = server.requests[-1].size - 2000

    def script(request):
        if request.size > limit:
            return refusal
        return say("NOTES") if "about to be shortened" in request.text else DONE

    server.script = script
    details = agent.run(card=card)
    assert details.task.status == "done"
    assert server.requests[-1].turns and "Started over" not in said(details)


def test_busy_model_gives_way_to_the_fallback_with_the_saved_steps(agent, server):
    card = answered(agent)
    agent.board.profiles_edit("writer", model="scripted", base_url=server.url, fallback_model="spare")
    server.script = lambda request: (
        DONE if request.body["model"] == "spare" else busy(request, "Please try again later.")
    )
    assert agent.run(card=card).task.status == "done"
    assert server.requests[-1].turns == 5


@pytest.mark.parametrize("refusal", [error(400, "Access denied", code="Arrearage"), error(400, "API key not valid.")])
def test_no_credit_or_a_bad_key_is_told_and_loses_no_step(refusal, agent, server):
    card = answered(agent)
    details = agent.run(refusal, card=card)
    assert (details.task.status, details.task.failures) == ("ready", 0)
    assert "key_rejected" in [event.kind for event in details.events]
    agent.choice = agent.choice._replace(name="another")
    assert agent.run(DONE, card=card).task.status == "done"
    assert server.requests[-1].turns == 5
