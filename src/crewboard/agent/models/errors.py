"""What a provider's error means for the run: one table for every provider."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from pydantic_ai import exceptions

from crewboard.domain.errors import CrewboardError


class Fault(Enum):
    OUTAGE = auto()  # busy, down or out of reach
    CREDIT = auto()
    KEY = auto()
    OVERFLOW = auto()  # more than the model's window, or than one request may have
    FILTERED = auto()  # a content filter objects to some text
    SLIP = auto()  # the model wrote a tool call that its server could not read
    REQUEST = auto()  # the provider refuses these messages
    OTHER = auto()


# Words come before the status, since a 429 may be an empty account and a 500 the model's own slip. The first match
# wins, so the errors that quote the conversation are at the top. Any provider may relay another's words.
_BY_WORDS = (
    (Fault.SLIP, r"error parsing tool call"),  # Ollama
    (Fault.SLIP, r"failed to parse tool call arguments"),  # llama.cpp
    (Fault.SLIP, r"^tool_use_failed$|failed to call a function"),  # Groq
    (Fault.FILTERED, r"content exists risk"),  # DeepSeek
    (Fault.FILTERED, r"flagged as potentially violating"),  # OpenAI
    (Fault.FILTERED, r"^content_filter$|content management policy"),  # Azure
    (Fault.FILTERED, r"your input was flagged"),  # OpenRouter
    (Fault.FILTERED, r"data may contain inappropriate content"),  # DashScope
    (Fault.FILTERED, r"considered high risk"),  # Kimi
    (Fault.FILTERED, r"^1301$|^sensitive$|不安全或敏感内容"),  # GLM
    (Fault.FILTERED, r"new_sensitive"),  # MiniMax
    (Fault.FILTERED, r"content violates usage guidelines"),  # xAI
    (Fault.FILTERED, r"SensitiveContentDetected"),  # Ark
    (Fault.REQUEST, r"requires --jinja"),  # llama.cpp, to a request with tools
    (Fault.REQUEST, r"request too large for .* on output tokens"),  # Groq; a shorter prompt would not help
    (Fault.OVERFLOW, r"request too large for"),  # OpenAI and Groq: over the limit of tokens per minute
    (Fault.OVERFLOW, r"context_length_exceeded|exceeds the context window"),  # OpenAI, Azure
    (Fault.OVERFLOW, r"prompt (is )?too long"),  # Anthropic, GLM, Ollama
    (Fault.OVERFLOW, r"maximum context length"),  # DeepSeek, OpenRouter, vLLM, Mistral
    (Fault.OVERFLOW, r"exceed_context_size|exceeds the available context size"),  # llama.cpp
    (Fault.OVERFLOW, r"input token count .*exceeds"),  # Gemini
    (Fault.OVERFLOW, r"range of input length should be"),  # DashScope
    (Fault.OVERFLOW, r"exceeded model token limit"),  # Kimi
    (Fault.OVERFLOW, r"prompt exceeds max length|model_context_window_exceeded"),  # GLM
    (Fault.OVERFLOW, r"context window exceeds limit"),  # MiniMax
    (Fault.OVERFLOW, r"maximum prompt length is"),  # xAI
    (Fault.OVERFLOW, r"reduce the length of the messages"),  # Groq
    (Fault.OVERFLOW, r"exceed max message tokens|input.* exceeds the maximum length"),  # Ark
    (Fault.CREDIT, r"insufficient_quota"),  # OpenAI
    (Fault.CREDIT, r"credit balance is too low"),  # Anthropic
    (Fault.CREDIT, r"insufficient balance|余额不足"),  # DeepSeek, Kimi, GLM, MiniMax
    (Fault.CREDIT, r"exceeded_current_quota_error"),  # Kimi
    (Fault.CREDIT, r"Arrearage|account is in good standing"),  # DashScope
    (Fault.CREDIT, r"used all available credits|run out of credits"),  # xAI
    (Fault.CREDIT, r"AccountOverdueError"),  # Ark
    (Fault.KEY, r"API key not valid"),  # Gemini
    (Fault.KEY, r"incorrect API key provided"),  # xAI
    (Fault.KEY, r"^login fail"),  # MiniMax
    (Fault.REQUEST, r"^invalid params"),  # MiniMax, inside HTTP 200
)
_BY_TYPE = (
    (Fault.CREDIT, exceptions.ModelQuotaExceededError),
    (Fault.KEY, exceptions.ModelAuthenticationError),
    (Fault.OVERFLOW, exceptions.ModelContextWindowExceededError),
    (Fault.OUTAGE, exceptions.ModelRateLimitError),
    (Fault.OUTAGE, exceptions.ModelUnavailableError),
    (Fault.OUTAGE, exceptions.ModelServerError),
    (Fault.OUTAGE, exceptions.ModelConnectionError),
)
_BY_STATUS = {
    200: Fault.OUTAGE,  # the request was accepted, and then given up
    400: Fault.REQUEST,
    401: Fault.KEY,
    402: Fault.CREDIT,
    403: Fault.KEY,
    408: Fault.OUTAGE,
    413: Fault.OVERFLOW,
    422: Fault.REQUEST,
    429: Fault.OUTAGE,
    **dict.fromkeys(range(500, 600), Fault.OUTAGE),
}
_NAMES_THE_WINDOW = r"(?i)context[ _](size|length|window)"  # each local server has its own sentence around this
_WORDED_FIELDS = ("error", "message", "code", "type", "metadata", "raw", "base_resp", "status_msg", "detail")
_READ_CHARS = 500  # further on, an error tends to quote the request


class ProviderError(CrewboardError):
    """The provider refused, failed or could not be reached. `__cause__` is pydantic-ai's typed error."""

    code = "provider"

    @property
    def retry_after(self) -> float | None:
        return getattr(self.__cause__, "retry_after", None)

    @property
    def may_be_about_tools(self) -> bool:
        """Whether a server that takes no tools could have answered so."""
        return self.fault in (Fault.REQUEST, Fault.OTHER) and self._mentions("tool")

    def _mentions(self, word: str) -> bool:
        return word in str(getattr(self.__cause__, "body", "")).lower()

    @property
    def may_be_about_images(self) -> bool:
        """Whether a server that takes no images could have answered so. llama.cpp does that with HTTP 500."""
        return self.fault is Fault.REQUEST or (self._mentions("image") and self.fault in (Fault.OUTAGE, Fault.OTHER))

    @property
    def fault(self) -> Fault:
        words = "\n".join(_words(getattr(self.__cause__, "body", None)))
        for fault, pattern in _BY_WORDS:
            if re.search(pattern, words, re.IGNORECASE | re.MULTILINE):
                return fault
        for fault, kind in _BY_TYPE:
            if isinstance(self.__cause__, kind):
                return fault
        fault = _BY_STATUS.get(getattr(self.__cause__, "status_code", 0), Fault.OTHER)
        if fault is Fault.REQUEST and re.search(_NAMES_THE_WINDOW, words):
            return Fault.OVERFLOW
        return fault


class PromptCut(ProviderError):
    """The server answered without reading the whole prompt."""

    @property
    def fault(self) -> Fault:
        return Fault.OVERFLOW


def _words(body: object) -> Iterator[str]:
    """Yield the messages and codes of an error's body, however deep the provider nests them."""
    if isinstance(body, dict):
        for field in _WORDED_FIELDS:
            yield from _words(body.get(field))
    elif isinstance(body, list):
        for item in body:
            yield from _words(item)
    elif body:
        yield str(body)[:_READ_CHARS]
