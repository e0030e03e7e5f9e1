"""The model providers. Each is one record, registered under the entry-point group `crewboard.providers`."""

from typing import NamedTuple

from crewboard.settings.extensions import Group

_SDKS = "crewboard.agent.models.sdks"


class Provider(NamedTuple):
    """A service that serves models. Every command reads these records, so defining one must import no SDK."""

    name: str  # what comes before the colon in provider:model
    key_variable: str | None  # None if it needs no key
    address: str
    usual_model: str  # what `setup` proposes, and what a key in the environment stands for when no model is set
    client: str = f"{_SDKS}:chat_completions"  # module:function, which builds a pydantic-ai model from an `Endpoint`
    own_sdk: bool = False  # its SDK is not OpenAI's, so its workers get a fork server of their own
    streams: bool = False  # its replies must be streamed
    is_ollama: bool = False  # it cuts an overlong prompt in silence, and reports its window at /api/ps
    preference: int = 100  # among the providers whose keys are set, the lowest is the default


# Serves a bare model name at a base URL. It is not registered, since no model names it.
COMPATIBLE = Provider("compatible", None, "", "")

ANTHROPIC = Provider(
    name="anthropic",
    key_variable="ANTHROPIC_API_KEY",
    address="https://api.anthropic.com",
    usual_model="claude-sonnet-5-6",
    client=f"{_SDKS}:anthropic",
    own_sdk=True,
    streams=True,
    preference=10,
)
OPENAI = Provider(
    name="openai",
    key_variable="OPENAI_API_KEY",
    address="https://api.openai.com/v1",
    usual_model="gpt-5.5",
    client=f"{_SDKS}:openai",
    preference=20,
)
DEEPSEEK = Provider(
    name="deepseek",
    key_variable="DEEPSEEK_API_KEY",
    address="https://api.deepseek.com",
    usual_model="deepseek-flash",
    client=f"{_SDKS}:deepseek",
    preference=30,
)
OPENROUTER = Provider(
    name="openrouter",
    key_variable="OPENROUTER_API_KEY",
    address="https://openrouter.ai/api/v1",
    usual_model="openrouter/auto",
    client=f"{_SDKS}:openrouter",
    preference=40,
)
OLLAMA_CLOUD = Provider(
    name="ollama-cloud",
    key_variable="OLLAMA_API_KEY",
    address="https://ollama.com/v1",
    usual_model="gpt-oss:120b",
    client=f"{_SDKS}:ollama",
    preference=50,
)
OLLAMA = Provider(
    name="ollama",
    key_variable=None,
    address="http://localhost:11434/v1",
    usual_model="qwen3:8b",
    client=f"{_SDKS}:ollama",
    is_ollama=True,
    preference=60,
)

PROVIDERS = Group("crewboard.providers", Provider, "provider")


def get(name: str) -> Provider:
    """Return the provider of this name. Raises if there is none, or if its package is broken."""
    return COMPATIBLE if name == COMPATIBLE.name else PROVIDERS.get(name)


def installed() -> list[Provider]:
    """Return the registered providers that load, the preferred ones first."""
    return sorted(PROVIDERS.working().values(), key=lambda provider: provider.preference)


def key_variables() -> list[str]:
    """Return the variables that hold the providers' keys."""
    return [provider.key_variable for provider in installed() if provider.key_variable]
