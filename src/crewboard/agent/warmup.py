"""Pay the agent's start-up costs once, in the process that workers are forked from.

The SDKs import modules and build validators on first use, so importing them is not enough: each wire format has to
carry a request. These are answered from `warmup.json`, and never leave the process.
"""

import asyncio
import json
import logging
import warnings
from functools import cache
from importlib import import_module
from importlib.resources import files

import httpx2
from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import prompts, steps, toolset_loader
from crewboard.agent.models import client
from crewboard.network import http
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import DEFAULT_TOOLSETS
from crewboard.settings import providers

_REPLIES = json.loads((files(__package__) / "warmup.json").read_bytes())


def warm(*named: str) -> None:
    """Prepare the toolsets, the preloaded providers that share OpenAI's SDK, and any others that are named.

    It uses no network and leaves no thread or event loop behind. A second call does only what is new.
    """
    import_module("crewboard.agent.loop")
    http.tls()
    toolset_loader.TOOLSETS.working()
    sharing = [provider.name for provider in providers.installed() if provider.preloaded and not provider.own_sdk]
    for name in (providers.COMPATIBLE.name, *sharing, *named):
        try:
            _exercise(name)
        except Exception as error:  # noqa: BLE001 - another package's provider must not stop the rest from working
            logging.getLogger(__name__).warning("The provider %s was not warmed up: %r", name, error)


@cache
def _exercise(provider: str) -> None:
    parameters = steps.offering(toolset_loader.load(DEFAULT_TOOLSETS))
    with warnings.catch_warnings(action="ignore"):
        asyncio.run(_converse(ModelChoice(provider, "warm/up", "http://warm.invalid"), parameters))


async def _converse(choice: ModelChoice, parameters: ModelRequestParameters) -> None:
    async with client.connect(choice, None, transport=httpx2.MockTransport(_reply)) as connection:
        messages: list[ModelMessage] = [ModelRequest.user_text_prompt("warm", instructions=prompts.BOARD)]
        for _ in range(2):
            response = await connection.request(messages, parameters)
            client.cost(response)
            results = [ToolReturnPart(call.tool_name, "warm", call.tool_call_id) for call in response.tool_calls]
            messages += [response, ModelRequest(results, instructions=prompts.BOARD)]


def _reply(request: httpx2.Request) -> httpx2.Response:
    reply = _REPLIES[request.url.path.removeprefix("/v1")]
    if isinstance(reply, dict):
        return httpx2.Response(200, json=reply)
    stream = "".join(f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in reply)
    return httpx2.Response(200, text=stream, headers={"Content-Type": "text/event-stream"})
