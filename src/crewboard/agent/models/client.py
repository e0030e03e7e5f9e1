"""Talking to the model that a profile chose: its client, its prices and its errors."""

import re
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from enum import Enum, auto
from functools import cache

import certifi
import httpx2
from openai import AsyncOpenAI
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import AgentRunError, ModelConnectionError, ModelHTTPError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.deepseek import DeepSeekChatModel
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider
from pydantic_ai.settings import ModelSettings

from crewboard.agent.models import ollama, sdk_patches, token_estimates
from crewboard.agent.models.meter import Meter, ReplyTooLarge, ReplyUsage
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.text import one_line
from crewboard.profiles.models import COMPATIBLE, ModelChoice
from crewboard.settings.secrets import Masker

ADDRESSES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "deepseek": "https://api.deepseek.com",
    "openrouter": "https://openrouter.ai/api/v1",
    "ollama": "http://localhost:11434/v1",
    "ollama-cloud": "https://ollama.com/v1",
}
# A local model on a CPU can take many minutes over one reply, and sends nothing until it has finished.
REPLY_SECONDS = 1800
_OVERFLOW = r"(?i)exceed_context_size|status_code: 4(00|22)\b.*context[ _](size|length|window)"  # local servers' words
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_UNEXPECTED_JSON = (TypeError, AttributeError)
_OUTAGES = (errors.ModelRateLimitError, errors.ModelUnavailableError, errors.ModelServerError, ModelConnectionError)

# Each request repeats the conversation, and these providers bill the repeat in full unless asked to cache it.
_CACHED = ModelSettings(cache=True)

ON_OPENAI_SDK: dict[str, Callable[[str, AsyncOpenAI], Model]] = {
    "openai": lambda name, sdk: OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=sdk)),
    "deepseek": lambda name, sdk: DeepSeekChatModel(name, provider=DeepSeekProvider(openai_client=sdk)),
    "openrouter": lambda name, sdk: OpenRouterModel(
        name, provider=OpenRouterProvider(openai_client=sdk), settings=_CACHED
    ),
    "ollama": lambda name, sdk: OllamaModel(name, provider=OllamaProvider(openai_client=sdk)),
    "ollama-cloud": lambda name, sdk: OllamaModel(name, provider=OllamaProvider(openai_client=sdk)),
    COMPATIBLE: lambda name, sdk: OpenAIChatModel(
        name,
        provider=OpenAICompatibleProvider(COMPATIBLE, openai_client=sdk, profile={"supports_json_schema_output": True}),
    ),
}


class Fault(Enum):
    OUTAGE = auto()
    CREDIT = auto()
    KEY = auto()
    OVERFLOW = auto()
    REQUEST = auto()  # the provider refuses these messages
    OTHER = auto()


class ProviderError(CrewboardError):
    """The provider refused, failed or could not be reached. `__cause__` is pydantic-ai's typed error."""

    code = "provider"

    @property
    def retry_after(self) -> float | None:
        return getattr(self.__cause__, "retry_after", None)

    @property
    def fault(self) -> Fault:
        status = getattr(self.__cause__, "status_code", 0)
        match self.__cause__:
            case errors.ModelQuotaExceededError():
                return Fault.CREDIT
            case errors.ModelAuthenticationError():
                return Fault.KEY
            case errors.ModelContextWindowExceededError():
                return Fault.OVERFLOW
            case cause if status == 413 or re.search(_OVERFLOW, str(cause)):
                return Fault.OVERFLOW
            case cause if "requires --jinja" in str(cause):  # llama.cpp refuses tools with HTTP 500
                return Fault.REQUEST
            case cause if isinstance(cause, _OUTAGES) or status in (408, 429) or status >= 500:
                return Fault.OUTAGE
            case _:
                return Fault.REQUEST if status in (400, 422) else Fault.OTHER


class PromptCut(ProviderError):
    """The server answered without reading the whole prompt."""

    @property
    def fault(self) -> Fault:
        return Fault.OVERFLOW


class ModelClient:
    def __init__(self, choice: ModelChoice, api_key: str | None, http: Meter) -> None:
        self.choice = choice
        self.served_window: int | None = None  # known only of Ollama, once it has replied
        self._http = http
        address = _address(choice)
        self._address = address
        self._where = re.sub(r"//[^/]*@", "//", address)
        key = _key(choice, api_key)
        self._mask = Masker([key])
        if choice.provider == "anthropic":
            self.model = _anthropic(choice.name, address, key, http)
        else:
            sdk = AsyncOpenAI(base_url=address, api_key=key, http_client=http, max_retries=0)
            if choice.provider == "openai":
                sdk_patches.send_as_it_is(sdk.responses, "input", "tools")
            else:
                sdk_patches.send_as_it_is(sdk.chat.completions, "messages", "tools")
            if choice.provider == COMPATIBLE:
                sdk_patches.mend_replies(sdk.chat.completions)
            self.model = ON_OPENAI_SDK[choice.provider](choice.name, sdk)
        sdk_patches.adapt_tools_once(self.model)

    @property
    def receipt(self) -> ReplyUsage:
        """What is known of the latest request, whether it was answered or not."""
        return self._http.receipt

    async def ask(self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        """One request, never retried. Streaming costs more CPU, so only Anthropic, which demands it, gets it."""
        if parameters.output_mode == "native" and not self.model.profile.get("supports_json_schema_output"):
            parameters = replace(parameters, output_mode="prompted")  # the schema is then spelled out in the prompt
        self._http.receipt = ReplyUsage()
        try:
            if streamed := self.choice.provider == "anthropic":
                async with model_request_stream(self.model, messages, model_request_parameters=parameters) as stream:
                    async for _ in stream:
                        pass
                response = stream.get()
            else:
                response = await model_request(self.model, messages, model_request_parameters=parameters)
            ending = response.finish_reason or (response.provider_details or {}).get("finish_reason")
            if ending in _BROKEN_OFF or (streamed and not ending):
                raise ModelConnectionError(self.choice.name, "the reply broke off")
            if self.choice.provider == "ollama":
                await self._refuse_if_cut(token_estimates.of_request(messages, parameters.function_tools))
            return response
        except (AgentRunError, ReplyTooLarge, *_UNEXPECTED_JSON) as error:
            if self.receipt.too_large:
                raise ProviderError(
                    f"{self.choice} sent a reply over the limit of {self.receipt.limit_mb} MB."
                ) from None
            if isinstance(error, ModelHTTPError) and error.status_code >= 400:  # some refusals come inside HTTP 200
                self.receipt.accepted = False
            raise ProviderError(self._mask(self._explain(error))) from error

    async def _refuse_if_cut(self, asked: int) -> None:
        """Ollama answers an overlong prompt after dropping a part of it, where other servers refuse it."""
        self.served_window = self.served_window or await ollama.window(self._address, self.choice.name, tls())
        if self.served_window and max(asked, self.receipt.prompt_tokens) >= self.served_window:
            raise PromptCut(
                f"{self.choice} is served with a window of {self.served_window:,} tokens, and this request has about "
                f"{asked:,}. Start Ollama with a larger OLLAMA_CONTEXT_LENGTH."
            )

    def _explain(self, error: Exception) -> str:
        if isinstance(error, ModelHTTPError):
            return f"{self.choice} answered HTTP {error.status_code}: {one_line(_message(error.body), 2000)}"
        if isinstance(error, ModelConnectionError):
            return f"{self.choice} could not be reached at {self._where}: {_root_cause(error)}"
        return f"{self.choice} at {self._where} gave no usable reply: {one_line(str(error), 2000)}"


@asynccontextmanager
async def connect(
    choice: ModelChoice,
    api_key: str | None,
    *,
    seconds: float = REPLY_SECONDS,
    transport: httpx2.AsyncBaseTransport | None = None,
) -> AsyncIterator[ModelClient]:
    timeout = httpx2.Timeout(seconds, connect=15)
    async with Meter(verify=tls(), timeout=timeout, transport=transport) as http:
        yield ModelClient(choice, api_key, http)


def cost(response: ModelResponse) -> float | None:
    """In US dollars, or None where the price is not known."""
    if response.usage.cost is not None:
        return max(float(response.usage.cost), 0)
    try:
        return float(response.cost().total_price)
    except (LookupError, ValueError):
        return None


@cache
def tls() -> ssl.SSLContext:
    """Built once and inherited by workers. The HTTP client's default reads the roots again at each connection."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # Python on macOS may come with no roots of its own
    return context


def _anthropic(name: str, address: str, key: str, http: httpx2.AsyncClient) -> Model:
    """Its SDK alone takes a second and 50 MB to import, which a crew on other providers should not carry."""
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    sdk = AsyncAnthropic(base_url=address, api_key=key, http_client=http, max_retries=0)
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=sdk), settings=_CACHED)


def _address(choice: ModelChoice) -> str:
    """The base URL as the provider's SDK wants it, from any of the forms that providers' manuals print."""
    address = (choice.base_url or ADDRESSES[choice.provider]).strip().rstrip("/").removesuffix("/chat/completions")
    try:
        httpx2.URL(address)
    except httpx2.InvalidURL as error:
        raise Invalid(f'"{address}" is not a base URL ({error}). Write it like http://localhost:8080/v1.') from None
    if choice.provider == "anthropic":
        return address.removesuffix("/v1")
    return address.removesuffix("/v1") + "/v1" if choice.provider.startswith("ollama") else address


def _key(choice: ModelChoice, api_key: str | None) -> str:
    key = (api_key or "").strip()
    if choice.key_env and not key:
        raise Invalid(f"{choice} needs a key, and {choice.key_env} is not set. Run `kanban setup`.")
    if not (key.isascii() and key.isprintable()):
        raise Invalid(f"The key for {choice} holds characters that no key has. Copy it again and run `kanban setup`.")
    return key or "none"  # given no key at all, an SDK would send one from the environment


def _message(body: object) -> str:
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        detail = body.get("metadata")  # OpenRouter keeps the words of the provider behind it here
        return _message(inner) + (f" ({detail['raw']})" if isinstance(detail, dict) and detail.get("raw") else "")
    return str(body or "no message")


def _root_cause(error: BaseException) -> str:
    deeper = error.__cause__ or error.__context__
    return (_root_cause(deeper) if deeper else "") or str(error)
