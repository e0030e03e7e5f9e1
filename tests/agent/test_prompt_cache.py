import pytest
from pydantic_ai.usage import RequestUsage

from crewboard.agent.models import own_prices
from crewboard.profiles import profile
from crewboard.profiles.models import ModelChoice
from tests.support.model import call

ASK = call("kanban_block", reason="Go on?")
DONE = call("kanban_complete", summary="ok")


def test_resumed_run_repeats_its_prompt_and_is_told_what_was_added(agent):
    agent.board.profiles_edit("writer", toolsets="files,memory")
    card = agent.run(call("memory_add", text="Prefer tables"), ASK).task.id
    agent.board.profiles_create("analyst", model="ollama:small", description="Counts things")
    for reply in (ASK, DONE):
        before = agent.model.requests[-1]
        agent.board.answer(card, "Yes")
        agent.run(reply, card=card)
        after = agent.model.requests[-1]
        assert after.body["tools"] == before.body["tools"]
        assert after.messages[: len(before.messages)] == before.messages
        assert after.text.count("Counts things") == 1
        assert after.text.count("] Prefer tables") == 1


def test_resumed_run_does_not_see_a_note_that_was_removed(agent):
    agent.board.profiles_edit("writer", toolsets="memory")
    agent.run(call("memory_add", text="A wrong belief"), DONE)
    card = agent.run(ASK).task.id
    assert "A wrong belief" in agent.model.requests[-1].system
    agent.run(call("memory_remove", note=1), DONE)
    agent.board.answer(card, "Yes")
    agent.run(DONE, card=card)
    assert "A wrong belief" not in agent.model.requests[-1].text


@pytest.mark.parametrize(
    ("provider", "name", "marked"),
    [
        ("openrouter", "openrouter/auto", ["system", "tool"]),
        ("openrouter", "qwen/qwen3-max", ["system", "tool"]),
        ("openrouter", "anthropic/claude-sonnet-4.6", ["system", "tool"]),
        ("qwen", "qwen3-max", ["system", "tool"]),
        ("deepseek", "deepseek-v4-pro", []),
        ("compatible", "local", []),
    ],
)
def test_cache_is_asked_for_only_where_it_must_be_and_is_counted(agent, provider, name, marked):
    agent.choice = ModelChoice(provider, name, agent.model.url)
    details = agent.run(call("list_files"), DONE.using(5000, 5, cached=4000))
    messages = agent.model.requests[-1].messages
    assert [message["role"] for message in messages if "cache_control" in str(message)] == marked
    assert details.spend.cached_tokens == 4000


def test_cached_tokens_are_priced_stored_and_shown(agent):
    agent.board.profiles_edit("writer", input_usd=10, cached_usd=1)
    details = agent.run(DONE.using(100_000, 5, cached=90_000))
    assert details.runs[0].cached_tokens == 90_000
    assert details.spend.cost_usd == pytest.approx(0.19)
    assert agent.board.stats().spend == details.spend
    assert str(details.spend) == "1 request, 100,005 tokens (90,000 cached), $0.19"
    assert any("100,000 tokens in (90,000 cached)" in line for line in agent.log)


@pytest.mark.parametrize(
    ("cached_usd", "read", "written", "usd"),
    [(None, 800_000, 0, 1.6), (0.5, 800_000, 0, 1.2), (None, 0, 10**6, 5), (None, 10**9, 10**9, 1)],
)
def test_own_prices_cover_cache_reads_and_writes(agent, cached_usd, read, written, usd):
    agent.board.profiles_edit("writer", input_usd=4, cached_usd=cached_usd)
    usage = RequestUsage(input_tokens=10**6, cache_read_tokens=read, cache_write_tokens=written)
    assert own_prices.cost(profile.load(agent.board.home, "writer"), usage) == pytest.approx(usd)
