import asyncio
import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent.models import client
from crewboard.agent.models.errors import Fault, ProviderError
from crewboard.profiles.models import ModelChoice
from tests.support.model import ScriptedModel, base_resp, error, raw, say

TABLE = tomllib.loads(Path(__file__).with_name("provider_errors.toml").read_text(encoding="utf-8"))
ROWS = [(fault, *row) for group in TABLE.values() for fault, rows in group.items() for row in rows]
CLIENTS = {"OpenAI": "openai", "Anthropic": "anthropic", "DeepSeek": "deepseek", "OpenRouter": "openrouter"}


@pytest.fixture(scope="module")
def server():
    with ScriptedModel() as scripted:
        yield scripted


def fault_of(server, provider, reply):
    async def ask():
        async with client.connect(ModelChoice(provider, "maker/model", server.url), "key") as connection:
            await connection.request([ModelRequest.user_text_prompt("hello")], ModelRequestParameters())

    server.script = lambda request: reply
    with pytest.raises(ProviderError) as refusal:
        asyncio.run(ask())
    return refusal.value.fault


@pytest.mark.parametrize(("fault", "provider", "status", "code", "message"), ROWS)
def test_each_providers_wording_is_understood(fault, provider, status, code, message, server):
    reply = error(status, message, code=code or None)
    if (provider, status) == ("MiniMax", 200):
        reply = base_resp(int(code), message)
    assert fault_of(server, CLIENTS.get(provider, "compatible"), reply) is Fault[fault]


def test_words_that_openrouter_relays_are_understood(server):
    inner = {"error": {"message": "Your request exceeded model token limit: 262144"}}
    outer = {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": json.dumps(inner)}}}
    assert fault_of(server, "openrouter", raw(json.dumps(outer).encode(), 400)) is Fault.OVERFLOW


def test_error_inside_a_list_is_understood(server):
    body = [{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]
    assert fault_of(server, "compatible", raw(json.dumps(body).encode(), 400)) is Fault.KEY


@pytest.mark.parametrize(("ending", "fault"), [("network_error", Fault.OUTAGE), ("sensitive", Fault.FILTERED)])
def test_bad_ending_is_no_reply(ending, fault, server):
    assert fault_of(server, "compatible", replace(say("half"), finish=ending)) is fault


def test_text_that_an_error_quotes_does_not_decide_it(server):
    slip = error(500, "error parsing tool call: raw='insufficient balance'")
    assert fault_of(server, "compatible", slip) is Fault.SLIP
    echo = {"detail": [{"type": "missing", "input": "insufficient balance"}]}
    assert fault_of(server, "compatible", raw(json.dumps(echo).encode(), 422)) is Fault.REQUEST
