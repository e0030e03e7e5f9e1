"""Noting a run's model requests and tool calls for its trace. The dispatcher's sender takes them from the board."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from crewboard.access.session import Session
from crewboard.board import spans
from crewboard.board.spans import Operation, Span
from crewboard.domain.errors import StorageError
from crewboard.domain.records import Json
from crewboard.domain.text import cleaned, clip
from crewboard.settings.config import TRACE_TEXT

_TEXT_CHARS = 4000
_NAME_CHARS = 200
_enclosing: ContextVar[Span | None] = ContextVar("enclosing", default=None)  # a tool may ask a model in its turn


class Step:
    """A request or a call that has begun. A busy database loses its span, and does not fail the run."""

    def __init__(self, session: Session, operation: Operation, subject: str, attributes: Json) -> None:
        self._session = session
        self.span: Span | None = None
        self.error: str | None = None
        self.attributes: Json = {}
        self.content: Json = {}  # kept only if the user asked for text
        with suppress(StorageError), session.unfenced() as tx:
            name = self._safe(subject, _NAME_CHARS)
            known = self._all_safe(attributes)
            self.span = spans.begin_step(tx, session.run_id or 0, _enclosing.get(), operation, name, known)

    def _safe(self, text: str, length: int) -> str:
        return clip(cleaned(text, self._session.current.mask), length)

    def _all_safe(self, attributes: Json) -> Json:
        given = {name: value for name, value in attributes.items() if value is not None}
        return {name: self._safe(one, _NAME_CHARS) if isinstance(one, str) else one for name, one in given.items()}

    def text(self, text: str) -> str:
        """Return a text as `content` may hold it: masked and cut."""
        return self._safe(text, _TEXT_CHARS)

    def end(self) -> None:
        if not self.span:
            return
        wants_text = self._session.current.variables.get(TRACE_TEXT, "").lower() in ("true", "span_only")
        content = self.content if wants_text else None
        with suppress(StorageError), self._session.unfenced() as tx:
            spans.end_step(tx, self.span, self.error, self._all_safe(self.attributes), content)

    @contextmanager
    def running(self) -> Iterator[None]:
        """End the step with the block. Steps that begin inside it are its children."""
        token = _enclosing.set(self.span)
        try:
            yield
        except BaseException as error:
            self.error = self.error or type(error).__name__
            raise
        finally:
            _enclosing.reset(token)
            self.end()


class ToolCall(Step):
    def __init__(self, session: Session, name: str, call_id: str | None) -> None:
        attributes = {"gen_ai.tool.name": name, "gen_ai.tool.call.id": call_id, "gen_ai.tool.type": "function"}
        super().__init__(session, Operation.EXECUTE_TOOL, name, attributes)

    def note(self, arguments: str, result: str, *, failed: bool) -> None:
        self.error = "tool_error" if failed else None
        self.content["gen_ai.tool.call.arguments"] = self.text(arguments)
        self.content["gen_ai.tool.call.result"] = self.text(result)
