"""Setting old tool results aside. A stub takes each one's place, and `recall_result` brings it back.

The results are kept in the metadata of the conversation's replies, which is saved and is never sent.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from uuid import uuid4

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolReturnPart

from crewboard.agent import tool_results
from crewboard.agent.conversation import Conversation
from crewboard.agent.job import Job
from crewboard.agent.models import token_estimates
from crewboard.agent.tool_results import Image, ToolResult
from crewboard.agent.tools import Tool, always, tool
from crewboard.domain.errors import NotFound
from crewboard.domain.records import Json
from crewboard.domain.text import count

WHOLE_TOKENS = 40_000  # the newest part of a conversation, which is left alone
BATCH_TOKENS = 45_000  # each change makes the provider read that part again, so it must save more than that
MAY_GO = {"may_be_set_aside": True}  # a result's metadata
_LEAST_TOKENS = 300  # a shorter result is hardly longer than its stub
_KEY = "set_aside"


def set_aside(conversation: Conversation) -> None:
    """Replace the old results with stubs, once they add up to a batch."""
    old = list(_old_results(conversation.messages))
    if sum(token_estimates.of_part(result) for _, result in old) < BATCH_TOKENS:
        return
    for reply, result in old:
        result_id = f"r_{uuid4().hex[:6]}"
        images = [b64encode(image.data).decode() for image in tool_results.images_of(result)]
        _keep(reply, {result_id: {"text": tool_results.text_of(result), "images": images}})
        result.content = f"[Set aside. Get it back: recall_result id={result_id}]"
        result.metadata = None
    conversation.log("set aside", count(len(old), "old result"))
    conversation.rewrite([uncounted(message) for message in conversation.messages])


def uncounted(message: ModelMessage) -> ModelMessage:
    """Return the message without the provider's count, which is of a conversation that has since changed."""
    if isinstance(message, ModelResponse):
        return replace(message, usage=type(message.usage)())
    return message


def _old_results(messages: Sequence[ModelMessage]) -> Iterator[tuple[ModelResponse, ToolReturnPart]]:
    """Yield the results that may go, each with the reply that asked for it. The model has seen them all."""
    newer = 0
    for position in range(len(messages) - 1, 0, -1):
        reply = messages[position - 1]
        for part in reversed(messages[position].parts):
            newer += token_estimates.of_part(part)
            if newer <= WHOLE_TOKENS or position == len(messages) - 1:
                continue
            if (
                isinstance(part, ToolReturnPart)
                and part.metadata == MAY_GO
                and token_estimates.of_part(part) >= _LEAST_TOKENS
            ):
                assert isinstance(reply, ModelResponse)
                yield reply, part


def carry_over(messages: Sequence[ModelMessage], notes: str, reply: ModelResponse) -> None:
    """Give `reply`, which outlasts a compaction of `messages`, the results that the notes name."""
    _keep(reply, {result_id: result for result_id, result in _kept(messages).items() if result_id in notes})


def _keep(reply: ModelResponse, results: Mapping[str, Json]) -> None:
    reply.metadata = {**(reply.metadata or {}), _KEY: {**_kept([reply]), **results}}


def _kept(messages: Sequence[ModelMessage]) -> dict[str, Json]:
    kept: dict[str, Json] = {}
    for message in messages:
        kept.update((message.metadata or {}).get(_KEY, {}))
    return kept


def with_recall(conversation: Conversation, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    """Return the tools, with `recall_result` if there is anything to recall."""
    kept = _kept(conversation.messages)
    if not kept:
        return tools

    def recall_result(job: Job, id: str) -> ToolResult:
        """Get back a result that was set aside, exactly as it was. Nothing is run again.

        Recall what you need before you quote it or write from it.
        """
        if id not in kept:
            raise NotFound(f'No result is kept as "{id}". Copy the id from the line that took its place.')
        return ToolResult(kept[id]["text"], [Image(b64decode(image)) for image in kept[id]["images"]])

    return {**tools, "recall_result": tool(recall_result, reads_only=True, is_material=always)}
