import asyncio
import json
import socket
from dataclasses import replace

import pytest
from pydantic_ai.messages import ModelRequest, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from crewboard.agent import tool_support
from crewboard.agent.models import client
from crewboard.domain.errors import Invalid
from crewboard.profiles.models import ModelChoice
from crewboard.settings import providers
from tests.agent.wire import anthropic_call, anthropic_reply, responses_call, responses_reply
from tests.support.model import call, error, raw, say

KEY = "sk-test-0123456789"
NAMES = {
    "openai": "gpt-5.4",
    "anthropic": "claude-sonnet-4-6",
    "deepseek": "deepseek-v4-pro",
    "openrouter": "openai/gpt-5.4",
    "ollama-cloud": "gpt-oss:120b",
    "compatible": "local",
}
LOOK = ToolDefinition(name="look", parameters_json_schema={"type": "object", "properties": {"at": {"type": "string"}}})


@pytest.fixture(autouse=True)
def _say_ready(server):
    server.script = lambda request: say("ready")


def choice(provider, server):
    return ModelChoice(provider, NAMES[provider], server.url, providers.get(provider).key_variable)


def round_trip(provider, server):
    """A tool call, its result, and the request that carries the result back."""

    async def converse():
        parameters = ModelRequestParameters(function_tools=[LOOK])
        async with client.connect(choice(provider, server), KEY) as connection:
            opening = ModelRequest.user_text_prompt("look around", instructions="be brief")
            response = await connection.request([opening], parameters)
            [asked] = response.tool_calls
            assert (asked.tool_name, asked.args_as_dict()) == ("look", {"at": "海"})
            result = ModelRequest([ToolReturnPart("look", "waves", asked.tool_call_id)])
            await connection.request([opening, response, result], parameters)
            return response

    return asyncio.run(converse()), server.requests[1]


@pytest.mark.parametrize("provider", ["deepseek", "openrouter", "ollama-cloud", "compatible"])
def test_chat_completions_providers_carry_a_tool_call_both_ways(provider, server):
    server.script = lambda request: call("look", at="海").using(1000, 100)
    response, second = round_trip(provider, server)
    assert (second.path, second.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (second.body["model"], second.tools, second.results) == (NAMES[provider], ["look"], ["waves"])
    assert (response.usage.input_tokens, response.usage.output_tokens) == (1000, 100)
    assert (client.cost(response) is not None) == (provider in ("deepseek", "openrouter"))


@pytest.mark.parametrize("reasoning", ["", "let me look"])
def test_deepseek_gets_its_reasoning_back_even_when_empty(reasoning, server):
    server.script = lambda request: replace(call("look", at="海"), extra={"reasoning_content": reasoning})
    _, second = round_trip("deepseek", server)
    assert second.messages[-2]["reasoning_content"] == reasoning
    assert second.body.get("tool_choice", "auto") == "auto"


def test_openrouter_gets_its_reasoning_details_back(server):
    details = [{"type": "reasoning.encrypted", "id": "r1", "data": "sealed", "format": "openai-responses-v1"}]
    server.script = lambda request: replace(call("look", at="海"), extra={"reasoning_details": details})
    _, second = round_trip("openrouter", server)
    assert second.messages[-2]["reasoning_details"][0]["data"] == "sealed"


def test_openai_speaks_responses(server):
    server.script = lambda request: responses_reply(request, responses_call("look", at="海"))
    response, second = round_trip("openai", server)
    assert (second.path, second.headers["authorization"]) == ("/v1/responses", f"Bearer {KEY}")
    assert second.body["input"][-1] == {"type": "function_call_output", "call_id": "call_look", "output": "waves"}
    assert client.cost(response) == pytest.approx(0.004)


def test_anthropic_streams_caches_and_returns_signed_thinking(server):
    thinking = {"type": "thinking", "thinking": "let me look", "signature": "signed"}
    server.script = lambda request: anthropic_reply(request, thinking, anthropic_call("look", at="海"))
    response, second = round_trip("anthropic", server)
    assert (second.path.split("?")[0], second.headers["authorization"]) == ("/v1/messages", f"Bearer {KEY}")
    assert second.body["stream"] and b"cache_control" in second.raw
    assert second.messages[1]["content"][0] == thinking
    assert second.messages[2]["content"][0]["tool_use_id"] == "toolu_look"
    assert response.usage.input_tokens == 1500
    assert client.cost(response) == pytest.approx(0.00465)


def test_check_has_no_remark_on_a_server_that_shows_the_tools(server):
    assert tool_support.check(choice("compatible", server), None) == ""


@pytest.mark.parametrize("provider", NAMES)
@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_refusal_has_the_providers_words_and_is_not_retried(provider, status, server):
    server.script = lambda request: error(status, f"no luck with {KEY}")
    with pytest.raises(client.ProviderError, match=rf"HTTP {status}: no luck with \[secret\]$"):
        tool_support.check(choice(provider, server), KEY)
    assert len(server.requests) == 1


def test_an_error_inside_http_200_is_an_error(server):
    server.script = lambda request: raw(json.dumps({"error": {"code": 402, "message": "no credit"}}).encode())
    with pytest.raises(client.ProviderError, match="no credit"):
        tool_support.check(choice("openrouter", server), KEY)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter", "compatible"])
@pytest.mark.parametrize("body", [b"", b"{", b"{}", b"[]", b"<html>sign in</html>", b'{"choices": []}'])
def test_a_malformed_reply_is_a_provider_error(provider, body, server):
    server.script = lambda request: raw(body)
    with pytest.raises(client.ProviderError, match=NAMES[provider]):
        tool_support.check(choice(provider, server), KEY)


def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(client.ProviderError, match=f"could not be reached at {url}: ."):
            tool_support.check(ModelChoice("compatible", "local", url), None)


@pytest.mark.parametrize(("key", "words"), [(None, "DEEPSEEK_API_KEY is not set"), ("“sk-123”", "Copy it again")])
def test_an_unusable_key_is_refused_before_any_request(key, words, server):
    with pytest.raises(Invalid, match=words):
        tool_support.check(choice("deepseek", server), key)
    assert not server.requests


def test_a_keyless_server_is_not_sent_a_key_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    tool_support.check(choice("compatible", server), None)
    assert KEY not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("provider", "ending"), [("compatible", "/v1/"), ("compatible", "/v1/chat/completions"), ("ollama-cloud", "")]
)
def test_base_urls_work_as_people_paste_them(provider, ending, server):
    tool_support.check(ModelChoice(provider, "local", server.url.removesuffix("/v1") + ending), None)
    assert server.requests[0].path == "/v1/chat/completions"
