import re

import pytest

from crewboard.agent import old_results
from tests.support.model import call, say

DONE = call("kanban_complete", summary="ok")
PARTS = 8


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """Each part is about 1,000 tokens, so two stay whole and three make a batch."""
    monkeypatch.setattr(old_results, "WHOLE_TOKENS", 2500)
    monkeypatch.setattr(old_results, "BATCH_TOKENS", 2500)


def text(number):
    return f"第{number}部 " * 333


def card_with_parts(agent, **options):
    card = agent.card(**options)
    folder = agent.board.home.workspaces("default") / card
    folder.mkdir(parents=True)
    for number in range(PARTS):
        (folder / f"part-{number}").write_text(text(number))
    return card


def reads():
    return [call("read_file", path=f"part-{number}") for number in range(PARTS)]


def whole(request):
    return [number for number in range(PARTS) if text(number) in request.text]


def ids(request):
    return re.findall(r"r_[0-9a-f]{6}", request.text)


def test_old_results_give_way_in_batches_and_the_newest_stay(agent):
    agent.run(*reads(), DONE, card=card_with_parts(agent))
    requests = agent.model.requests
    assert [len(ids(request)) for request in requests] == [0, 0, 0, 0, 0, 3, 3, 3, 6]
    assert whole(requests[-1]) == [6, 7]
    assert all(("recall_result" in request.tools) == bool(ids(request)) for request in requests)


def test_result_comes_back_as_it_was_after_a_resume_and_then_stays(agent):
    card = card_with_parts(agent)
    agent.run(*reads(), call("kanban_block", reason="Go on?"), card=card)
    first = ids(agent.model.requests[-1])[0]
    (agent.board.home.workspaces("default") / card / "part-0").unlink()
    agent.board.answer(card, "Yes")
    replies = iter([call("recall_result", id=first) + call("recall_result", id="r_0"), *reads()[1:], DONE])
    agent.model.script = lambda request: next(replies)
    seen = len(agent.model.requests)

    agent.run(card=card)

    recalled, unknown = agent.model.requests[seen + 1].results
    assert recalled == text(0)
    assert "No result is kept" in unknown
    assert 0 in whole(agent.model.requests[-1])
    assert 1 not in whole(agent.model.requests[-1])


def test_what_the_card_was_handed_is_never_set_aside(agent, tmp_path):
    source = tmp_path / "source.txt"
    source.write_text("from a person " * 200)
    card = card_with_parts(agent, body="Write from part-1. " + "The brief. " * 200)
    agent.board.attach(card, str(source))
    [attached] = agent.board.show(card).files

    agent.run(call("read_file", path=attached.path), call("kanban_show", task_id=card), *reads(), DONE, card=card)

    request = agent.model.requests[-1]
    assert source.read_text() in request.text
    assert request.text.count("The brief. " * 199) == 2
    assert 1 in whole(request)
    assert 0 not in whole(request)


def test_results_that_the_model_has_not_seen_stay_however_large(agent):
    results = agent.results(sum(reads(), say("")), card=card_with_parts(agent))
    assert results == [text(number) for number in range(PARTS)]


def test_result_that_the_notes_name_outlasts_a_compaction(agent):
    card = card_with_parts(agent)
    agent.run(*reads(), call("kanban_block", reason="Go on?"), card=card)
    first = ids(agent.model.requests[-1])[0]
    agent.board.answer(card, "Yes")
    agent.board.profiles_edit("writer", context_tokens=5000)
    replies = iter([say(f"I still need {first}."), call("recall_result", id=first), DONE])

    def script(request):
        return next(replies).using(100, 10)

    agent.model.script = script
    agent.run(card=card)

    assert any("[compacted]" in line for line in agent.log)
    assert agent.model.requests[-1].results == [text(0)]
