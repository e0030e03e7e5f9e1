"""Building the models of providers that speak OpenAI's protocols, each with rules of its own.

They share OpenAI's SDK, and this module loads only for a card that uses one of them. The name that pydantic-ai is
given is the provider's in the price list, which also has each model's window.
"""

from collections.abc import Sequence
from typing import Any, cast

import httpx2
from openai import AsyncAzureOpenAI
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.zai import ZaiModel
from pydantic_ai.profiles import ModelProfile, merge_profile
from pydantic_ai.profiles.google import google_model_profile
from pydantic_ai.profiles.grok import grok_model_profile
from pydantic_ai.profiles.groq import groq_model_profile
from pydantic_ai.profiles.minimax import minimax_model_profile
from pydantic_ai.profiles.mistral import mistral_model_profile
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.alibaba import AlibabaProvider
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.moonshotai import MoonshotAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.zai import ZaiProvider
from pydantic_ai.settings import ModelSettings

from crewboard.agent.models import caching
from crewboard.agent.models.sdks import Endpoint, chat_sdk, responses_sdk

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_QWEN_THINKING_TOKENS = {"minimal": 512, "low": 2048, "medium": 8192, "high": 16384}  # above: the model's own limit
_THREE_EFFORTS = OpenAIModelProfile(openai_reasoning_efforts=frozenset({"low", "medium", "high"}))
_COMMON = OpenAIModelProfile(
    openai_supports_strict_tool_definition=False,
    openai_chat_supports_max_completion_tokens=False,
)


def gemini(endpoint: Endpoint) -> Model:
    provider = _provider("google", endpoint, google_model_profile(endpoint.model), _THREE_EFFORTS)
    return _Gemini(endpoint.model, provider=provider)


def qwen(endpoint: Endpoint) -> Model:
    sdk = chat_sdk(endpoint)
    caching.ask_for_cache(sdk.chat.completions)
    provider = AlibabaProvider(openai_client=sdk)
    # Its JSON schemas and its thinking cannot be had together, so a schema is spelled out in the prompt.
    profile = ModelProfile(supports_thinking=True, supports_json_schema_output=False, supports_json_object_output=False)
    return _Qwen(endpoint.model, provider=provider, profile=merge_profile(_COMMON, profile))


def kimi(endpoint: Endpoint) -> Model:
    provider = MoonshotAIProvider(openai_client=chat_sdk(endpoint))
    profile = OpenAIModelProfile(openai_chat_thinking_requires_field_on_tool_calls=True)
    return OpenAIChatModel(endpoint.model, provider=provider, profile=merge_profile(_COMMON, profile))


def glm(endpoint: Endpoint) -> Model:
    return ZaiModel(endpoint.model, provider=ZaiProvider(openai_client=chat_sdk(endpoint)), profile=_COMMON)


def minimax(endpoint: Endpoint) -> Model:
    no_effort = ModelProfile(supports_thinking=False, thinking_always_enabled=False)  # it has no such field
    provider = _provider("minimax", endpoint, minimax_model_profile(endpoint.model), no_effort)
    return OpenAIChatModel(endpoint.model, provider=provider)


def xai(endpoint: Endpoint) -> Model:
    family: Any = grok_model_profile(endpoint.model)
    efforts = OpenAIModelProfile(openai_reasoning_efforts=family["grok_reasoning_efforts"])
    return OpenAIChatModel(endpoint.model, provider=_provider("x-ai", endpoint, family, efforts))


def groq(endpoint: Endpoint) -> Model:
    family: Any = groq_model_profile(endpoint.model)
    graded = family["groq_supports_graded_reasoning_effort"]  # its other models refuse these efforts
    own = OpenAIModelProfile(
        supports_thinking=graded, thinking_always_enabled=graded, openai_chat_send_back_thinking_parts=False
    )
    return OpenAIChatModel(endpoint.model, provider=_provider("groq", endpoint, family, _THREE_EFFORTS, own))


def mistral(endpoint: Endpoint) -> Model:
    own = OpenAIModelProfile(
        supports_json_schema_output=True,
        supports_thinking=endpoint.model.startswith(("mistral-small", "mistral-medium")),
        thinking_always_enabled=False,
        openai_reasoning_efforts=frozenset({"none", "high"}),
        openai_chat_send_back_thinking_parts=False,
    )
    provider = _provider("mistral", endpoint, mistral_model_profile(endpoint.model), own)
    return _Mistral(endpoint.model, provider=provider)


def azure(endpoint: Endpoint) -> Model:
    """Return a deployment's model, through the v1 API. The address may be any URL of the resource."""
    given = httpx2.URL(endpoint.address)
    prefix = given.path.partition("/openai")[0].rstrip("/")
    address = given.copy_with(path=f"{prefix}/openai/v1", query=None)
    sdk = responses_sdk(endpoint._replace(address=str(address)))
    provider = AzureProvider(openai_client=cast(AsyncAzureOpenAI, sdk))
    # A deployment's name need not say what its model can do.
    return OpenAIResponsesModel(endpoint.model, provider=provider, profile=ModelProfile(supports_thinking=True))


def _provider(name: str, endpoint: Endpoint, *profiles: ModelProfile | None) -> OpenAICompatibleProvider:
    profile = merge_profile(_COMMON, *profiles)
    return OpenAICompatibleProvider(name, openai_client=chat_sdk(endpoint), profile=lambda _: profile)


class _Gemini(OpenAIChatModel):
    async def _map_messages(self, *arguments: Any, **options: Any) -> list[Any]:
        """Mark the calls that another model made. Gemini refuses a reply whose first call has no signature."""
        messages: list[Any] = await super()._map_messages(*arguments, **options)
        for message in messages:
            if message.get("tool_calls"):
                message["tool_calls"][0].setdefault("extra_content", _UNSIGNED)
        return messages


class _Qwen(OpenAIChatModel):
    def prepare_request(
        self, model_settings: ModelSettings | None, model_request_parameters: ModelRequestParameters
    ) -> tuple[ModelSettings | None, ModelRequestParameters]:
        """Give the effort as DashScope takes it: a switch, and a number of tokens."""
        settings: Any = dict(model_settings or {})
        effort = settings.pop("thinking", None)
        if effort is not None:
            fields: dict[str, Any] = {"enable_thinking": bool(effort)}
            if effort in _QWEN_THINKING_TOKENS:
                fields["thinking_budget"] = _QWEN_THINKING_TOKENS[effort]
            settings["extra_body"] = fields | settings.get("extra_body", {})
        return super().prepare_request(settings, model_request_parameters)


class _Mistral(OpenAIChatModel):
    async def _map_messages(self, messages: Sequence[ModelMessage], *arguments: Any, **options: Any) -> list[Any]:
        """Keep to Mistral's rules: a call's id has nine characters, and no user speaks right after a tool."""
        with_fitting_ids = self.prepare_messages(list(messages))
        sent: list[Any] = []
        for message in await super()._map_messages(with_fitting_ids, *arguments, **options):
            if message["role"] == "user" and sent and sent[-1]["role"] == "tool":
                sent.append({"role": "assistant", "content": "OK"})
            sent.append(message)
        return sent
