"""Finding out whether a model's server passes tools on to it.

llama.cpp drops them without a word when the model's template has no place for them. Other servers refuse the request.
"""

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import evidence, prompts, toolset_loader
from crewboard.agent.conversation import Conversation
from crewboard.agent.models import client, token_estimates
from crewboard.agent.models.errors import ProviderError
from crewboard.profiles.models import COMPATIBLE, TRIAL_SECONDS, ModelChoice

_MOST_BYTES_A_TOKEN = 8  # twice the usual, since templates write tools more briefly than JSON does


class _Answer(NamedTuple):
    response: ModelResponse
    prompt_tokens: int  # as the server reported them, where the response may hold an estimate


_Ask = Callable[[ModelRequestParameters, Sequence[ModelMessage]], Awaitable[_Answer]]


async def reply_with_tools(conversation: Conversation, parameters: ModelRequestParameters) -> ModelResponse:
    """Return the conversation's next reply, made with the tools in view.

    If the server turns out not to pass them on, the request is made again through a schema.
    """
    router = conversation.router
    router.by_schema.update(filter(None, map(evidence.schema_model, conversation.messages)))
    try:
        response = await conversation.get_reply(parameters)
    except ProviderError as error:
        model = router.latest.choice
        if str(model) in router.by_schema or not error.may_be_about_tools:
            raise
        if await _takes_tools(partial(_ask_aside, conversation)):
            raise
    else:
        model = router.latest.choice
        if not await _made_without_tools(conversation, parameters, response):
            return response
        conversation.rewrite(conversation.messages[:-1])
    conversation.log("no tool calls", f"The server of {model} has none, so the tools are offered as a JSON schema.")
    router.by_schema.add(str(model))
    return await reply_with_tools(conversation, parameters)


def check(
    choice: ModelChoice, api_key: str | None, variables: Mapping[str, str] = os.environ, seconds: float = TRIAL_SECONDS
) -> str:
    """Try the model with one tool call. Return what `setup` and `doctor` should add about it, if anything."""

    async def attempt() -> bool:
        async with client.connect(choice, api_key, seconds=seconds, variables=variables) as connection:
            return await _takes_tools(partial(_ask_directly, connection))

    if asyncio.run(attempt()):
        return ""
    return (
        "Its server drops or refuses tools, so they will be offered as a JSON schema."
        ' A "done" with no tool used will go to review.'
    )


async def _ask_directly(
    connection: client.ModelClient, parameters: ModelRequestParameters, messages: Sequence[ModelMessage]
) -> _Answer:
    response = await connection.request(messages, parameters)
    return _Answer(response, connection.receipt.prompt_tokens)


async def _ask_aside(
    conversation: Conversation, parameters: ModelRequestParameters, messages: Sequence[ModelMessage]
) -> _Answer:
    response = await conversation.get_reply(parameters, messages)
    return _Answer(response, conversation.router.latest.receipt.prompt_tokens)


async def _made_without_tools(
    conversation: Conversation, parameters: ModelRequestParameters, response: ModelResponse
) -> bool:
    if response.tool_calls or evidence.schema_model(response) or not parameters.function_tools:
        return False
    connection = conversation.router.latest
    if connection.choice.provider != COMPATIBLE:  # the others refuse what they cannot do
        return False
    if _writes_a_call(response, parameters):
        return True
    # Some servers count only uncached tokens, or none. So a small count is no more than a reason to try a call.
    if not _too_small(connection.receipt.prompt_tokens, conversation.messages[:-1], parameters):
        return False
    return not await _takes_tools(partial(_ask_aside, conversation))


async def _takes_tools(ask: _Ask) -> bool:
    """Ask for one call, which is not run. The question is so short that the reported size is mostly the tools'."""
    tools = toolset_loader.load(["files"]).values()
    parameters = ModelRequestParameters(function_tools=[tool.definition for tool in tools])
    question = [ModelRequest.user_text_prompt(prompts.TOOL_PROBE)]
    try:
        response, prompt_tokens = await ask(parameters, question)
    except ProviderError as error:
        if error.may_be_about_tools:
            return False
        raise
    if response.tool_calls:
        return True
    return not (_too_small(prompt_tokens, question, parameters) or _writes_a_call(response, parameters))


def _too_small(prompt_tokens: int, sent: Sequence[ModelMessage], parameters: ModelRequestParameters) -> bool:
    """Say whether the prompt's reported size is one that the messages could have reached without the tools."""
    instructions = getattr(sent[-1], "instructions", None) or ""
    without_tools = (
        sum(map(token_estimates.of_message, sent)) + len(instructions.encode()) // token_estimates.BYTES_PER_TOKEN
    )
    tools = json.dumps([(tool.description, tool.parameters_json_schema) for tool in parameters.function_tools])
    return prompt_tokens < without_tools + len(tools) // _MOST_BYTES_A_TOKEN


def _writes_a_call(response: ModelResponse, parameters: ModelRequestParameters) -> bool:
    """Say whether the text holds a call, which the server then failed to recognise."""
    named = re.findall(r'\{\s*"name":\s*"([^"]+)",\s*"(?:arguments|parameters)":', response.text or "")
    return any(tool.name in named for tool in parameters.function_tools)
