"""A run's messages. Each is logged and saved as it is added, so that a later run can carry on from there."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from pydantic import TypeAdapter
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent.instructions import Instructions
from crewboard.agent.job import Job
from crewboard.agent.models.errors import ProviderError
from crewboard.agent.models.router import ModelRouter
from crewboard.domain.text import cleaned, clip
from crewboard.profiles.routes import Route
from crewboard.runs import reporting, telling

LOGGED_CHARS = 4000
_ASIDE_TRIES = 3  # some servers answer 500 to every request with a schema, which must not pause them for good
MESSAGE: TypeAdapter[ModelMessage] = TypeAdapter(ModelMessage)


class Conversation:
    """The messages exchanged with a model.

    One that is not `kept`, such as a sub-agent's, is neither saved nor told the card's news.
    """

    def __init__(self, job: Job, router: ModelRouter, instructions: Sequence[str], *, kept: bool = True) -> None:
        self.job = job
        self.router = router
        self.kept = kept
        self.instructions = Instructions(instructions)
        self.messages: list[ModelMessage] = []
        self.refused: list[object] = []  # the latest steps in a row whose calls were all refused
        self._unsaved: list[ModelMessage] = []
        self._rewritten = False  # and not yet accepted by the provider

    def adopt(self, message: ModelMessage) -> None:
        """Add a message that needs no saving. Requests in a row become one, with results in their calls' order."""
        if isinstance(message, ModelResponse):
            self.messages.append(message)
            return
        earlier = self.messages.pop().parts if self.messages and self.messages[-1].kind == "request" else ()
        calls = self.messages[-1].parts if self.messages else ()
        place = {getattr(call, "tool_call_id", ""): index for index, call in enumerate(calls)}
        parts = sorted([*earlier, *message.parts], key=lambda p: place.get(getattr(p, "tool_call_id", "-"), len(calls)))
        self.messages.append(ModelRequest(parts, instructions=self.instructions.text))

    def tell(self, text: str) -> None:
        """Add a user message."""
        self.log("prompt", text)
        self._add(UserPromptPart(text))

    def give(self, *results: ToolReturnPart) -> None:
        """Add tools' results, and save them in one transaction."""
        for result in results:
            result.content = cleaned(result.content, self.job.session.current.mask)
            self._add(result)
        if unsaved := self._take_unsaved():
            reporting.save(self.job.session, unsaved)

    def _add(self, part: ModelRequestPart) -> None:
        self._unsaved.append(ModelRequest([part]))
        self.adopt(self._unsaved[-1])

    def rewrite(self, messages: Sequence[ModelMessage]) -> None:
        """Replace the messages. The saved ones stay until the provider has answered these."""
        self.messages = []
        self._unsaved = list(messages)
        self._rewritten = True
        self.instructions.refresh()  # the cache is lost anyway
        for message in messages:
            self.adopt(message)

    async def get_reply(self, parameters: ModelRequestParameters, aside: Sequence[ModelMessage] = ()) -> ModelResponse:
        """Get, count and save the model's next reply.

        With `aside`, those messages are sent instead, and the reply does not join the conversation.
        """
        route, response = await self._send(parameters, aside)
        used = self.router.spend(route, response)
        for part in response.parts:  # half an emoji would make every later request unsendable
            if isinstance(part, TextPart | ThinkingPart):
                part.content = cleaned(part.content, mask=str)
            elif isinstance(part, ToolCallPart):
                part.args = cleaned(part.args, mask=str)
        unsaved = None
        if not aside:
            response.metadata = {"step": uuid4().hex}
            self.instructions.record(response.metadata)
            self.messages.append(response)
            self._unsaved.append(response)
            unsaved = self._take_unsaved()
        reporting.record_request(self.job.session, str(route.model), used, _step(response), unsaved, route.subjects)
        price = "" if used.cost_usd is None else f", ${used.cost_usd:.4f}"
        cached = f" ({used.cached_tokens:,} cached)" if used.cached_tokens else ""
        heading = f"{route.model}: {used.input_tokens:,} tokens in{cached}, {used.output_tokens:,} out{price}"
        self.log(heading, "" if self.router.live.shown else response.text or "")
        return response

    async def _send(
        self, parameters: ModelRequestParameters, aside: Sequence[ModelMessage]
    ) -> tuple[Route, ModelResponse]:
        tries = 0
        while not aside or tries < _ASIDE_TRIES:
            route = await self.router.clear_route()
            tries += 1
            if self.kept and not aside:
                self._add_news()
            if response := await self.router.send(route, aside or self.messages, parameters):
                return route, response
        raise ProviderError(f"The provider failed this request {tries} times.")

    def with_question(self, question: str, upto: int | None = None) -> list[ModelMessage]:
        """Return the messages so far and one more, for an aside."""
        self.log("prompt", question)
        return [*self.messages[:upto], ModelRequest([UserPromptPart(question)], instructions=self.instructions.text)]

    def _add_news(self) -> None:
        text = telling.take(self.job.session)
        if text:
            self.tell(text)

    def _take_unsaved(self) -> reporting.Unsaved | None:
        if not self.kept:
            return None
        bare = (replace(one, instructions=None) if isinstance(one, ModelRequest) else one for one in self._unsaved)
        texts = [MESSAGE.dump_json(message, exclude_none=True).decode() for message in bare]
        taken = reporting.Unsaved(texts, replacing=self._rewritten)
        self._unsaved = []
        self._rewritten = False
        return taken

    def log(self, heading: str, text: str) -> None:
        # Masked before it is cut, since half a key would no longer be recognised.
        shown = clip(cleaned(text.strip(), self.job.session.current.mask), LOGGED_CHARS)
        heading = heading if self.kept else f"sub-agent {heading}"
        separator = "\n" if "\n" in shown else " "
        self.job.log(f"[{heading}]{separator}{shown}".rstrip(" "))


def _step(response: ModelResponse) -> str | None:
    """Describe a reply's last call, as in "write_file report.md". The board's tools leave events that say more."""
    for call in reversed(response.tool_calls):
        if not call.tool_name.startswith("kanban_"):
            arguments = call.args_as_dict()
            return f"{call.tool_name} {arguments.get('path') or next(iter(arguments.values()), '')}"
    return None
