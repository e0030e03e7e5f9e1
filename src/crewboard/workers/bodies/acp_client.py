"""What an ACP agent sends to the board: its progress, its spending and its requests for permission."""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from acp import schema
from acp.connection import StreamEvent
from pydantic import ValidationError

from crewboard.domain.errors import RunOver
from crewboard.domain.spend import Spend
from crewboard.domain.text import clip
from crewboard.runs import permissions
from crewboard.settings.config import trace_endpoint
from crewboard.workers.bodies import acp_calls
from crewboard.workers.bodies.acp_calls import Call, as_text
from crewboard.workers.bodies.acp_meter import Meter
from crewboard.workers.bodies.arguments import BodyArguments
from crewboard.workers.logs import Stream

if TYPE_CHECKING:
    from crewboard.runs.tracing import ToolCall


class Client:
    def __init__(self, given: BodyArguments, tools: Collection[str]) -> None:
        self._tools = tools
        self._given = given
        self._answers = permissions.answers(given.session)
        self._calls: dict[str, Call] = {}
        self._spans: dict[str, ToolCall] = {}  # of the open calls, while tracing is on
        self._message: Stream | None = None
        self._logged: dict[str, object] = {}  # the input that the log has for each open call
        self._finished: set[str] = set()
        self._meter = Meter(Spend())
        self._is_prompted = False
        self.heard_at = 0.0
        self.name = "acp"
        self.last_text = ""
        self.step = ""

    def carry_on_from(self, spent: Spend) -> None:
        """Take what earlier runs have recorded for this session."""
        self._meter = Meter(spent)

    def begin_turn(self, prompt: str) -> None:
        self._is_prompted = True
        self._meter.begin_turn()
        self.log("prompt", prompt)

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        self.heard_at = time.monotonic()
        if not self._is_prompted:  # a session that is loaded tells its past again
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                self._meter.note_words()
                if not self._message:
                    self._given.log.write("[agent] ")
                    self._message = Stream(self._given.log, self._given.session.settings.text_bytes // 5)
                self._message.feed(text.encode(errors="replace"))
                self.step = self.last_text = self._message.end.strip() or self.last_text
            case schema.AgentMessageChunk(field_meta={"usage": usage}):  # Qwen Code, after each request
                self._meter.note_words()
                self._count(usage, is_total=False)
            case schema.AgentThoughtChunk():
                self._meter.note_words()
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._follow_call(update)
            case schema.AgentPlanUpdate(entries=entries):
                self._meter.note_call()
                self.log("plan", "".join(f"\n  {entry.status}: {entry.content}" for entry in entries))
                self.step = next((entry.content for entry in entries if entry.status == "in_progress"), self.step)
            case schema.UsageUpdate():
                self._meter.note_usage(update)

    def _follow_call(self, update: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        call_id = update.tool_call_id
        if call_id in self._finished and isinstance(update, schema.ToolCallProgress):
            return
        call = self._merged(update)
        if update.status in ("completed", "failed"):
            texts = [part.get("content", {}).get("text", "") for part in call.get("content", ())]
            result = "\n".join(texts) or as_text(call.get("raw_output", ""))
            self.log(update.status, result)
            if span := self._spans.pop(call_id, None):
                span.note(as_text(call.get("raw_input", "")), result, failed=update.status == "failed")
                span.end()
            del self._calls[call_id]
            del self._logged[call_id]
            self._finished.add(call_id)

    def observe(self, event: StreamEvent) -> None:
        """Count the tokens that some agents put in a turn's result, where the SDK's model has no field for them."""
        result = event.message.get("result")
        if isinstance(result, dict) and "usage" in result:
            # The known agents give the turn's tokens. Others, such as Hermes, give the session's.
            self._count(result["usage"], is_total=not self._given.profile.preset)

    def _count(self, usage: object, *, is_total: bool) -> None:
        with suppress(ValidationError):
            self._meter.note_tokens(schema.CumulativeUsage.model_validate(usage), is_total=is_total)

    def record_spending(self) -> None:
        self._meter.record(self._given.session, self.name)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        call = self._merged(tool_call)
        kind = call.get("kind", "other")
        title = call.get("title", "")
        subject = acp_calls.subject(call)
        key = hashlib.sha256(as_text([kind, subject]).encode(errors="replace")).hexdigest()[:16]
        own = acp_calls.is_to_the_board(call, options, self._tools)
        profile = self._given.profile
        is_free = own or profile.preset or {kind, "*"} & {*profile.acp_allow}  # the sandbox bounds a preset
        granted = True if is_free else self._answers.get(key)
        self.log({True: "granted", False: "refused", None: "asking a person"}[granted], f"{kind}: {title}")
        if granted is None:
            with suppress(RunOver):
                permissions.ask(self._given.session, key, f"{kind}: {subject}")
        offered: dict[str, str] = {option.kind: option.option_id for option in reversed(options)}
        wanted = {True: ("allow_once", "allow_always"), False: ("reject_once",), None: ()}[granted]
        if ids := [offered[name] for name in wanted if name in offered]:
            return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=ids[0]))
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _merged(self, update: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate) -> Call:
        """Return the call with this update applied. An update holds only the fields that have changed."""
        call_id = update.tool_call_id
        if call_id not in self._calls:
            self._meter.note_call()
            self._finished.discard(call_id)
            self._begin_span(call_id, update.kind or "other")
        call = self._calls.setdefault(call_id, {})
        call.update(update.model_dump(exclude_none=True))
        # Some agents announce a call before they know its input, and it is then logged again.
        given = call.get("raw_input") or ""
        if self._logged.get(call_id) != given:
            self._logged[call_id] = given
            self.step = call.get("title", "")
            self.log("call", f"{self.step} {as_text(given)}")
        return call

    def _begin_span(self, call_id: str, kind: str) -> None:
        """Trace a call under its kind, as its title or id may hold a command or a path."""
        if trace_endpoint(self._given.session.current.variables):
            from crewboard.runs.tracing import ToolCall

            self._spans[call_id] = ToolCall(self._given.session, kind, None)

    def end_message(self) -> None:
        if message := self._message:
            message.feed(b"")
            self._given.log.write("\n")
            self._message = None
            self.last_text = message.end.strip() or self.last_text

    def log(self, heading: str, text: str) -> None:
        self.end_message()
        self._given.log.line(f"[{heading}] {clip(self._given.log.mask(text), 30_000)}")
