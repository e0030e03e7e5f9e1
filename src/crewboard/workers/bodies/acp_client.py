"""What an ACP agent sends to the board: its progress, its spending and its requests for permission."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from acp import schema
from acp.connection import StreamEvent
from pydantic import ValidationError

from crewboard.domain.errors import RunOver
from crewboard.domain.spend import Spend
from crewboard.domain.text import clip
from crewboard.runs import permissions, reporting
from crewboard.workers.bodies import acp_calls
from crewboard.workers.bodies.acp_calls import Call, as_text
from crewboard.workers.bodies.arguments import BodyArguments
from crewboard.workers.logs import Stream


class Client:
    def __init__(self, given: BodyArguments, tools: Collection[str]) -> None:
        self._tools = tools
        self._given = given
        self._answers = permissions.answers(given.session)
        self._calls: dict[str, Call] = {}
        self._message: Stream | None = None
        self._reported = Spend()
        self._recorded = Spend()
        self.name = "acp"
        self.last_text = ""
        self.step = ""

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                if not self._message:
                    self._given.log.write("[agent] ")
                    self._message = Stream(self._given.log, self._given.session.settings.text_bytes // 5)
                self._message.feed(text.encode(errors="replace"))
                self.step = self.last_text = self._message.end.strip() or self.last_text
            case schema.ToolCallStart():
                self.step = update.title
                self.log("call", f"{update.title} {as_text(self._merged(update).get('raw_input', ''))}")
            case schema.ToolCallProgress():
                call = self._merged(update)
                if update.status in ("completed", "failed"):
                    texts = [part.get("content", {}).get("text", "") for part in call.get("content", ())]
                    self.log(update.status, "\n".join(texts) or as_text(call.get("raw_output", "")))
                    del self._calls[update.tool_call_id]
            case schema.AgentPlanUpdate(entries=entries):
                self.log("plan", "".join(f"\n  {entry.status}: {entry.content}" for entry in entries))
                self.step = next((entry.content for entry in entries if entry.status == "in_progress"), self.step)
            case schema.UsageUpdate(cost=cost, cumulative_usage=tokens):
                if cost and cost.currency.upper() == "USD" and 0 <= cost.amount < float("inf"):
                    self._reported.cost_usd = max(cost.amount, self._reported.cost_usd or 0)
                if tokens:
                    self._count(tokens)

    def observe(self, event: StreamEvent) -> None:
        """Count the tokens that some agents put in a turn's result, where the SDK's model has no field for them."""
        result = event.message.get("result")
        if isinstance(result, dict) and "usage" in result:
            with suppress(ValidationError):
                self._count(schema.CumulativeUsage.model_validate(result["usage"]))

    def _count(self, tokens: schema.CumulativeUsage) -> None:
        output = tokens.output_tokens or 0
        self._reported.output_tokens = max(output, self._reported.output_tokens)
        self._reported.input_tokens = max(tokens.total_tokens - output, self._reported.input_tokens)

    def record_spending(self) -> None:
        """Record what has been spent since the last time. The agent reports totals."""
        now = self._reported
        before = self._recorded
        if now != before:
            cost = None if now.cost_usd is None else now.cost_usd - (before.cost_usd or 0)
            more = Spend(1, now.input_tokens - before.input_tokens, now.output_tokens - before.output_tokens, cost)
            reporting.record_request(self._given.session, self.name, more)
            self._recorded = Spend(0, now.input_tokens, now.output_tokens, now.cost_usd)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        call = self._merged(tool_call)
        kind = call.get("kind", "other")
        title = call.get("title", "")
        subject = acp_calls.subject(call)
        key = hashlib.sha256(as_text([kind, subject]).encode(errors="replace")).hexdigest()[:16]
        own = acp_calls.is_to_the_board(call, options, self._tools)
        granted = True if own or {kind, "*"} & {*self._given.profile.acp_allow} else self._answers.get(key)
        self.log({True: "granted", False: "refused", None: "asking a person"}[granted], f"{kind}: {title}")
        if granted is None:
            with suppress(RunOver):
                permissions.ask(self._given.session, key, f"{kind}: {subject}")
        offered = {option.kind: option.option_id for option in reversed(options)}
        wanted = {True: ("allow_once", "allow_always"), False: ("reject_once",), None: ()}[granted]
        if ids := [option for name in wanted for kind, option in offered.items() if kind == name]:
            return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=ids[0]))
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _merged(self, update: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate) -> Call:
        """Return the call with this update applied. An update holds only the fields that have changed."""
        call = self._calls.setdefault(update.tool_call_id, {})
        call.update(update.model_dump(exclude_none=True))
        return call

    def end_message(self) -> None:
        if message := self._message:
            message.feed(b"")
            self._given.log.write("\n")
            self._message = None
            self.last_text = message.end.strip() or self.last_text

    def log(self, heading: str, text: str) -> None:
        self.end_message()
        self._given.log.line(f"[{heading}] {clip(self._given.log.mask(text), 30_000)}")
