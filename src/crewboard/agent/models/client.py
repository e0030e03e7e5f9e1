"""Talking to the model that a profile chose: its client and its prices."""

import os
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

import httpx2
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import AgentRunError, ModelConnectionError, ModelHTTPError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent.models import history, ollama, reply_errors, sdks, token_estimates
from crewboard.agent.models.errors import PromptCut
from crewboard.agent.models.errors import ProviderError as ProviderError
from crewboard.agent.models.meter import Meter
from crewboard.agent.models.reply_usage import ReplyTooLarge, ReplyUsage
from crewboard.domain.errors import Invalid
from crewboard.domain.text import one_line, phrase
from crewboard.network.http import Transport
from crewboard.profiles.models import ModelChoice, RequestOptions
from crewboard.settings import providers
from crewboard.settings.masks import Masker

_IDLE_SECONDS = 600
_LOCAL_IDLE_SECONDS = 1800  # a model on a CPU reads a long prompt for many minutes before its first token
_UNEXPECTED_JSON = (TypeError, AttributeError)
_NO_OPTIONS = RequestOptions()


class ModelClient:
    def __init__(self, choice: ModelChoice, api_key: str | None, http: Meter, options: RequestOptions) -> None:
        self.choice = choice
        self.served_window: int | None = None  # known only of Ollama, once it has been asked
        self._options = options
        self._provider = providers.get(choice.provider)
        self._http = http
        self._address = _address(choice.base_url or self._provider.address)
        self._where = re.sub(r"//[^/]*@", "//", self._address)
        key = _key(choice, api_key)
        self._mask = Masker([key])
        self.model = sdks.build(self._provider, sdks.Endpoint(choice.provider, choice.name, self._address, key, http))

    @property
    def receipt(self) -> ReplyUsage:
        """What is known of the latest request, whether it was answered or not."""
        return self._http.receipt

    @property
    def takes_images(self) -> bool:
        """False if the model is known not to see."""
        if isinstance(self.model, ollama.LocalModel):
            return self.model.sees
        return self.model.profile.get("supports_image_input", True)

    async def request(self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        """Send one request, with no retry."""
        if parameters.output_mode == "native" and not self.model.profile.get("supports_json_schema_output"):
            parameters = replace(parameters, output_mode="prompted")  # the schema is then spelled out in the prompt
        self._http.receipt = ReplyUsage()
        if isinstance(self.model, ollama.LocalModel):
            opening = token_estimates.of_request(messages[:1], parameters.function_tools)
            self.served_window = await self.model.choose_window(opening, self._options.context_tokens)
        self._refuse_if_cut(messages, parameters)
        try:
            response = await self._reply(history.without_empty_replies(messages), parameters)
        except (AgentRunError, ReplyTooLarge, *_UNEXPECTED_JSON) as error:
            if self.receipt.too_large:
                raise ProviderError(
                    f"{self.choice} sent a reply over the limit of {self.receipt.limit_mb} MB."
                ) from None
            cause = reply_errors.typed(self.receipt.error, self.choice.name) if self.receipt.error else error
            raise ProviderError(self._explain(cause)) from cause
        self._refuse_if_cut(messages, parameters)
        history.repair_reply(response, messages)
        return response

    async def _reply(self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        """Return the whole reply. `Meter` streams OpenAI's two formats, and any other is left to its own SDK."""
        settings = sdks.request_settings(self._options)
        if not self._provider.streams:
            return await model_request(
                self.model, messages, model_settings=settings, model_request_parameters=parameters
            )
        async with model_request_stream(
            self.model, messages, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                pass
        response = stream.get()
        if not (response.finish_reason or (response.provider_details or {}).get("finish_reason")):
            raise ModelConnectionError(self.choice.name, "the reply broke off")
        return response

    def _refuse_if_cut(self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> None:
        """Raise if the prompt does not fit, by our estimate or the server's count. Ollama would drop a part."""
        if not (self.served_window and isinstance(self.model, ollama.LocalModel)):
            return
        asked = max(token_estimates.of_request(messages, parameters.function_tools), self.receipt.prompt_tokens)
        if asked >= self.served_window:
            refusal = PromptCut if len(messages) > 1 else ProviderError  # a card must not start on a part of its brief
            raise refusal(
                f"{self.choice} has a window of {self.served_window:,} tokens, and this request has about "
                f"{asked:,}. {self.model.how_to_widen()}"
            )

    def _explain(self, error: Exception) -> str:
        """Say what went wrong, with the key masked."""
        model = self._mask(str(self.choice))
        where = self._mask(self._where)
        if isinstance(error, ModelHTTPError):
            why = self._mask(one_line(_message(error.body), 2000))
            return phrase("{model} answered HTTP {status}: {why}", model=model, status=error.status_code, why=why)
        if isinstance(error, ModelConnectionError):
            why = self._mask(_root_cause(error))
            return phrase("{model} could not be reached at {where}: {why}", model=model, where=where, why=why)
        why = self._mask(one_line(str(error), 2000))
        return phrase("{model} at {where} gave no usable reply: {why}", model=model, where=where, why=why)


@asynccontextmanager
async def connect(
    choice: ModelChoice,
    api_key: str | None,
    *,
    seconds: float | None = None,
    on_text: Callable[[str], None] | None = None,
    options: RequestOptions = _NO_OPTIONS,
    variables: Mapping[str, str] = os.environ,
    transport: httpx2.AsyncBaseTransport | None = None,
) -> AsyncIterator[ModelClient]:
    """Open a client. It gives up a reply that adds nothing for `seconds`, and passes arriving text to `on_text`."""
    seconds = seconds or (_IDLE_SECONDS if choice.key_env else _LOCAL_IDLE_SECONDS)
    timeout = httpx2.Timeout(None, connect=15)
    async with Meter(seconds, on_text, timeout=timeout, transport=transport or Transport(variables)) as http:
        yield ModelClient(choice, api_key, http, options)


def cost(response: ModelResponse) -> float | None:
    """Return a reply's price in US dollars, or None where the price is not known."""
    if response.usage.cost is not None:
        return max(float(response.usage.cost), 0)
    try:
        return float(response.cost().total_price)
    except (LookupError, ValueError):
        return None


def _address(given: str) -> str:
    """Return the base URL, from any of the forms that providers' manuals print."""
    address = given.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        httpx2.URL(address)
    except httpx2.InvalidURL as error:
        raise Invalid(f'"{address}" is not a base URL ({error}). Write it like http://localhost:8080/v1.') from None
    return address


def _key(choice: ModelChoice, api_key: str | None) -> str:
    key = (api_key or "").strip()
    if choice.key_env and not key:
        raise Invalid(f"{choice} needs a key, and {choice.key_env} is not set. Run `kanban setup`.")
    if not (key.isascii() and key.isprintable()):
        raise Invalid(
            phrase(
                "The key for {model} holds characters that no key has. Copy it again and run `kanban setup`.",
                model=choice,
            )
        )
    return key or "none"  # given no key at all, an SDK would send one from the environment


def _message(body: object) -> str:
    """Return the text of an error's body, however deep the provider nests it."""
    if not isinstance(body, dict) or not (body.get("error") or body.get("message")):
        return str(body or "no message")
    message = _message(body.get("error") or body["message"])
    detail = body.get("metadata")  # OpenRouter keeps the words of the provider behind it here
    if isinstance(detail, dict) and detail.get("raw"):
        message += f" ({detail['raw']})"
    return message


def _root_cause(error: BaseException) -> str:
    if isinstance(error, httpx2.ProxyError):
        return str(error)
    deeper = error.__cause__ or error.__context__
    return (_root_cause(deeper) if deeper else "") or str(error)
