"""A run's messages. Each one is logged, and each reply is counted on the board, as it is added."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import models, prompts
from crewboard.agent.job import Job
from crewboard.domain.text import clip
from crewboard.ops import progress
from crewboard.ops.verbs import cleaned

LOGGED_CHARS = 4000


class Conversation:
    def __init__(self, job: Job, connection: models.Connection, briefings: Sequence[str]) -> None:
        self.job, self.connection = job, connection
        self.instructions = "\n\n".join(filter(None, [prompts.BOARD, job.profile.soul(), *briefings]))
        self.messages: list[ModelMessage] = []

    def tell(self, text: str) -> None:
        self.log("prompt", text)
        self.messages.append(ModelRequest([UserPromptPart(text)], instructions=self.instructions))

    def give(self, results: Sequence[ToolReturnPart]) -> None:
        _mend(results)
        self.messages.append(ModelRequest(results, instructions=self.instructions))

    async def ask(self, parameters: ModelRequestParameters) -> ModelResponse:
        response = await self.connection.ask(self.messages, parameters)
        _mend(response.parts)
        self.messages.append(response)
        sent, received, usd = response.usage.input_tokens, response.usage.output_tokens, models.cost(response)
        progress.record_request(self.job.session, str(self.job.model), sent, received, usd, _step(response))
        price = "" if usd is None else f", ${usd:.4f}"
        self.log(f"{self.job.model}: {sent:,} tokens in, {received:,} out{price}", response.text or "")
        return response

    def log(self, heading: str, text: str) -> None:
        # Masked before it is cut, since half a key would no longer be recognised.
        shown = clip(cleaned(text.strip(), self.job.session.current.mask), LOGGED_CHARS)
        self.job.log(f"[{heading}]" + ("\n" if "\n" in shown else " " if shown else "") + shown)


def _mend(parts: Sequence[object]) -> None:
    """Half an emoji from a model, or a file name that is not UTF-8, would make every later request unsendable."""
    for part in parts:
        if isinstance(part, TextPart | ToolReturnPart):
            part.content = cleaned(part.content, mask=str)


def _step(response: ModelResponse) -> str | None:
    """Such as "write_file report.md". The board's own tools leave events that say more."""
    for call in reversed(response.tool_calls):
        if not call.tool_name.startswith("kanban_"):
            arguments = call.args_as_dict()
            return f"{call.tool_name} {arguments.get('path') or next(iter(arguments.values()), '')}"
    return None
