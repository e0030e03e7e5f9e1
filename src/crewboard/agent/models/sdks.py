"""Building each built-in provider's pydantic-ai model. A `Provider` record names one of these functions."""

from typing import NamedTuple

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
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

from crewboard.agent.models import sdk_patches
from crewboard.domain.errors import CrewboardError
from crewboard.settings import extensions
from crewboard.settings.providers import Provider

# Each request repeats the conversation, and some providers bill the repeat in full unless asked to cache it.
_CACHED = ModelSettings(cache=True)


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
    return model


def chat_completions(endpoint: Endpoint) -> Model:
    """Return a model for any server that speaks OpenAI's chat completions."""
    sdk = _chat_sdk(endpoint)
    sdk_patches.accept_faulty_replies(sdk.chat.completions)
    provider = OpenAICompatibleProvider(
        endpoint.provider, openai_client=sdk, profile={"supports_json_schema_output": True}
    )
    return OpenAIChatModel(endpoint.model, provider=provider)


def openai(endpoint: Endpoint) -> Model:
    sdk = _sdk(endpoint)
    sdk_patches.send_as_it_is(sdk.responses, "input", "tools")
    return OpenAIResponsesModel(endpoint.model, provider=OpenAIProvider(openai_client=sdk))


def deepseek(endpoint: Endpoint) -> Model:
    return DeepSeekChatModel(endpoint.model, provider=DeepSeekProvider(openai_client=_chat_sdk(endpoint)))


def openrouter(endpoint: Endpoint) -> Model:
    provider = OpenRouterProvider(openai_client=_chat_sdk(endpoint))
    return OpenRouterModel(endpoint.model, provider=provider, settings=_CACHED)


def ollama(endpoint: Endpoint) -> Model:
    address = endpoint.address.removesuffix("/v1") + "/v1"
    sdk = _chat_sdk(endpoint._replace(address=address))
    return OllamaModel(endpoint.model, provider=OllamaProvider(openai_client=sdk))


def anthropic(endpoint: Endpoint) -> Model:
    # Its SDK alone takes a second and 50 MB to import, which a crew on other providers should not carry.
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    address = endpoint.address.removesuffix("/v1")
    sdk = AsyncAnthropic(base_url=address, api_key=endpoint.key, http_client=endpoint.http, max_retries=0)
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=sdk), settings=_CACHED)


def _sdk(endpoint: Endpoint) -> AsyncOpenAI:
    return AsyncOpenAI(base_url=endpoint.address, api_key=endpoint.key, http_client=endpoint.http, max_retries=0)


def _chat_sdk(endpoint: Endpoint) -> AsyncOpenAI:
    sdk = _sdk(endpoint)
    sdk_patches.send_as_it_is(sdk.chat.completions, "messages", "tools")
    return sdk
