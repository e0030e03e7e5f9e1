"""Building each built-in provider's pydantic-ai model. A `Provider` record names one of these functions."""

from typing import Any, NamedTuple, cast

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.deepseek import DeepSeekChatModel
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles import InlineDefsJsonSchemaTransformer, ModelProfile
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider
from pydantic_ai.settings import ModelSettings

from crewboard.agent.models import caching, sdk_patches
from crewboard.domain.errors import CrewboardError
from crewboard.profiles.models import RequestOptions
from crewboard.settings import extensions
from crewboard.settings.providers import Provider

# Each request repeats the conversation, and some providers bill the repeat in full unless asked to cache it.
_CACHED = ModelSettings(cache=True)
# Ollama drops a $ref from a tool's schema, and with it what the reference stands for.
OLLAMA_PROFILE = ModelProfile(json_schema_transformer=InlineDefsJsonSchemaTransformer, supports_thinking=True)


class Endpoint(NamedTuple):
    """What a provider's `client` function is given."""

    provider: str
    model: str
    address: str
    key: str
    http: httpx2.AsyncClient  # every request must go through it, once, or it is not counted


def build(provider: Provider, endpoint: Endpoint) -> Model:
    """Return the model that the provider's `client` function builds."""
    cannot = f'The provider "{provider.name}" cannot build its client with {provider.client}'
    try:
        function = extensions.resolve(provider.client)
        model = function(endpoint) if callable(function) else None
    except CrewboardError:
        raise
    except Exception as error:
        raise extensions.BrokenExtension(f"{cannot}: {type(error).__name__}: {error}") from error
    if not isinstance(model, Model):
        raise extensions.BrokenExtension(f"{cannot}: that is not a function that returns a pydantic-ai model.")
    sdk_patches.translate_tools_once(model)
    return model


def request_settings(options: RequestOptions) -> ModelSettings:
    """Return a profile's options as pydantic-ai's settings, which it turns into each provider's fields."""
    settings: dict[str, Any] = {}
    if options.effort:
        settings["thinking"] = False if options.effort == "none" else options.effort
    if options.fields:
        settings["extra_body"] = dict(options.fields)
    return cast(ModelSettings, settings)


def chat_completions(endpoint: Endpoint) -> Model:
    """Return a model for any server that speaks OpenAI's chat completions."""
    sdk = chat_sdk(endpoint)
    profile = ModelProfile(supports_json_schema_output=True, supports_thinking=True)
    provider = OpenAICompatibleProvider(endpoint.provider, openai_client=sdk, profile=profile)
    return OpenAIChatModel(endpoint.model, provider=provider)


def openai(endpoint: Endpoint) -> Model:
    return OpenAIResponsesModel(endpoint.model, provider=OpenAIProvider(openai_client=responses_sdk(endpoint)))


def deepseek(endpoint: Endpoint) -> Model:
    return DeepSeekChatModel(endpoint.model, provider=DeepSeekProvider(openai_client=chat_sdk(endpoint)))


def openrouter(endpoint: Endpoint) -> Model:
    sdk = chat_sdk(endpoint)
    if endpoint.model.lstrip("~").startswith(("openrouter/auto", "qwen/")):
        caching.ask_for_cache(sdk.chat.completions)
    provider = OpenRouterProvider(openai_client=sdk)
    return OpenRouterModel(endpoint.model, provider=provider, settings=_CACHED)


def ollama_cloud(endpoint: Endpoint) -> Model:
    address = endpoint.address.removesuffix("/v1") + "/v1"
    sdk = chat_sdk(endpoint._replace(address=address))
    return OllamaModel(endpoint.model, provider=OllamaProvider(openai_client=sdk), profile=OLLAMA_PROFILE)


def anthropic(endpoint: Endpoint) -> Model:
    # Its SDK alone takes a second and 50 MB to import, which a crew on other providers should not carry.
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    address = endpoint.address.removesuffix("/v1")
    sdk = AsyncAnthropic(base_url=address, api_key=endpoint.key, http_client=endpoint.http, max_retries=0)
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=sdk), settings=_CACHED)


def openai_sdk(endpoint: Endpoint) -> AsyncOpenAI:
    sdk = AsyncOpenAI(base_url=endpoint.address, api_key=endpoint.key, http_client=endpoint.http, max_retries=0)
    sdk_patches.tell_platform(sdk)
    return sdk


def responses_sdk(endpoint: Endpoint) -> AsyncOpenAI:
    sdk = openai_sdk(endpoint)
    sdk_patches.send_as_it_is(sdk.responses, "input", "tools")
    return sdk


def chat_sdk(endpoint: Endpoint) -> AsyncOpenAI:
    sdk = openai_sdk(endpoint)
    sdk_patches.send_as_it_is(sdk.chat.completions, "messages", "tools")
    return sdk
