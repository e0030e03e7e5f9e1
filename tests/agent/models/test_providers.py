"""One suite for every provider: its real SDK against a fake with its rules, directly and through a SOCKS proxy."""

import asyncio
import json
from urllib.parse import urlsplit

import pytest
from pydantic_ai.messages import ModelRequest, ModelResponse, ThinkingPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from crewboard.agent.models import client
from crewboard.agent.models.errors import Fault, ProviderError
from crewboard.profiles.models import ModelChoice, RequestOptions
from crewboard.settings import providers
from tests.agent.models.provider_fakes import ANSWER, FAKES, KEY, THOUGHT
from tests.support.model import ScriptedModel
from tests.support.proxies import RealProxy, named

SCHEMA = {"type": "object", "properties": {"at": {"$ref": "#/$defs/Place"}}, "$defs": {"Place": {"type": "string"}}}
TOOLS = ModelRequestParameters(function_tools=[ToolDefinition(name="look", parameters_json_schema=SCHEMA)])
OPENING = ModelRequest.user_text_prompt("look around", instructions="be brief")
UNPRICED = ("qwen", "qwen-cn", "openrouter", "ollama", "ollama-cloud", "compatible")

every_provider = pytest.mark.parametrize("provider", FAKES)


@pytest.fixture(scope="module")
def shared_server():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def server(shared_server, provider):
    shared_server.script = FAKES[provider]
    shared_server.requests.clear()
    return shared_server


@pytest.fixture(scope="module")
def socks(tmp_path_factory):
    with RealProxy("socks", tmp_path_factory.mktemp("socks") / "proxy") as proxy:
        yield proxy


@pytest.fixture(params=["direct", "socks"])
def proxy(request):
    return request.getfixturevalue("socks") if request.param == "socks" else None


def connect(provider, server, proxy=None, key=KEY, **options):
    """Connect to the provider's usual model, at its own address with only the host changed."""
    record = providers.get(provider)
    path = "/v1" if provider == "compatible" else urlsplit(record.address).path
    address = server.url.removesuffix("/v1") + path
    choice = ModelChoice(provider, record.usual_model or "gpt-6.2-sol", named(address) if proxy else address, "KEY")
    variables = {"all_proxy": proxy.url} if proxy else {}
    return client.connect(choice, key, variables=variables, options=RequestOptions(**options))


def ask(opening, messages=(OPENING,)):
    async def once():
        async with opening as connection:
            return await connection.request(messages, TOOLS)

    return asyncio.run(once())


def holds(whole, part):
    if not isinstance(part, dict):
        return whole == part
    return all(name in whole and holds(whole[name], value) for name, value in part.items())


def test_every_built_in_provider_has_a_fake():
    built_in = [one.name for one in vars(providers).values() if isinstance(one, providers.Provider)]
    assert sorted(built_in) == sorted(FAKES)


@every_provider
def test_a_call_its_result_and_its_reasoning_go_round(provider, server, proxy):
    async def converse():
        async with connect(provider, server, proxy) as connection:
            first = await connection.request([OPENING], TOOLS)
            [asked] = first.tool_calls
            assert (asked.tool_name, asked.args_as_dict()) == ("look", {"at": "海"})
            assert connection.receipt.tokens(0) == (1500 if provider == "anthropic" else 1000, 100)
            result = ModelRequest([ToolReturnPart("look", "waves", asked.tool_call_id)])
            return await connection.request([OPENING, first, result], TOOLS), connection.model.context_window

    answer, window = asyncio.run(converse())
    assert answer.text == ANSWER
    last = server.requests[-1]
    assert b"waves" in last.raw
    assert last.headers["host"].startswith("model.test" if proxy else "127.0.0.1")
    if FAKES[provider].wants_reasoning:
        assert THOUGHT in json.dumps(last.body)
    if provider not in UNPRICED:
        assert client.cost(answer) > 0
        assert window >= 128_000


@every_provider
def test_a_bad_key_is_known_for_one(provider, server, proxy):
    with pytest.raises(ProviderError) as raised:
        ask(connect(provider, server, proxy, key="sk-wrong"))
    assert raised.value.fault is Fault.KEY


@every_provider
def test_it_takes_over_another_providers_conversation(provider, server):
    parts = [
        ThinkingPart("hm", id="reasoning_content", provider_name="other"),
        ToolCallPart("look", "{}", "toolu_01-x"),
    ]
    after = ModelRequest([ToolReturnPart("look", "waves", "toolu_01-x"), UserPromptPart("A comment: hurry.")])
    history = [OPENING, ModelResponse(parts, provider_name="other"), after]
    assert ask(connect(provider, server), history).text == ANSWER


@every_provider
def test_effort_and_other_fields_reach_the_request_only_when_set(provider, server):
    wanted = FAKES[provider].effort
    ask(connect(provider, server, effort="low", fields={"service_tier": "auto"}))
    assert holds(server.requests[-1].body, wanted | {"service_tier": "auto"}), server.requests[-1].body
    ask(connect(provider, server))
    assert not wanted or not holds(server.requests[-1].body, wanted)


@pytest.mark.parametrize("provider", ["azure"])
@pytest.mark.parametrize("ending", ["/", "/openai/v1/", "/openai/deployments/mine/chat/completions?api-version=1"])
def test_azure_takes_any_address_that_its_portal_shows(provider, server, ending):
    choice = ModelChoice(provider, "mine", server.url.removesuffix("/v1") + ending)
    assert ask(client.connect(choice, KEY)).tool_calls
    assert (server.requests[-1].path, server.requests[-1].body["model"]) == ("/openai/v1/responses", "mine")
