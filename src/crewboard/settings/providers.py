"""The model providers. Each is one record, registered under the entry-point group `crewboard.providers`."""

from typing import NamedTuple

from crewboard.settings.extensions import Group

_SDKS = "crewboard.agent.models.sdks"
_DIALECTS = "crewboard.agent.models.dialects"


class Provider(NamedTuple):
    """A service that serves models. Every command reads these records, so defining one must import no SDK."""

    name: str  # what comes before the colon in provider:model
    key_variable: str | None  # None if it needs no key
    address: str  # empty if each customer has their own
    usual_model: str  # what `setup` proposes, and what a key in the environment stands for when no model is set
    client: str = f"{_SDKS}:chat_completions"  # module:function, which builds a pydantic-ai model from an `Endpoint`
    own_sdk: bool = False  # its SDK is not OpenAI's, so its workers get a fork server of their own
    streams: bool = False  # its replies must be streamed
    preference: int = 100  # among the providers whose keys are set, the lowest is the default
    preloaded: bool = True  # every fork server prepares its client, whether or not a profile uses it
    # How its models' names start, as a pattern. Any other, such as the 7b of "qwen:7b", is a local server's tag.
    model_names: str = ""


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
    usual_model="gpt-6.2-sol",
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
    client=f"{_SDKS}:ollama_cloud",
    preference=50,
)
OLLAMA = Provider(
    name="ollama",
    key_variable=None,
    address="http://localhost:11434/v1",
    usual_model="qwen3:8b",
    client="crewboard.agent.models.ollama:client",
    preference=60,
    preloaded=False,
)
GEMINI = Provider(
    name="gemini",
    key_variable="GEMINI_API_KEY",
    address="https://generativelanguage.googleapis.com/v1beta/openai",
    usual_model="gemini-3.8-flash",
    client=f"{_DIALECTS}:gemini",
    preference=70,
    preloaded=False,
    model_names="gem",
)
QWEN = Provider(
    name="qwen",
    key_variable="DASHSCOPE_API_KEY",
    address="https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    usual_model="qwen3.7-plus",
    client=f"{_DIALECTS}:qwen",
    preference=72,
    preloaded=False,
    model_names="qw",
)
KIMI = Provider(
    name="kimi",
    key_variable="MOONSHOT_API_KEY",
    address="https://api.moonshot.ai/v1",
    usual_model="kimi-k3.1-pro",
    client=f"{_DIALECTS}:kimi",
    preference=74,
    preloaded=False,
    model_names="kimi|moonshot",
)
GLM = Provider(
    name="glm",
    key_variable="ZAI_API_KEY",
    address="https://api.z.ai/api/paas/v4",
    usual_model="glm-5.3",
    client=f"{_DIALECTS}:glm",
    preference=76,
    preloaded=False,
    model_names="glm",
)
MINIMAX = Provider(
    name="minimax",
    key_variable="MINIMAX_API_KEY",
    address="https://api.minimax.io/v1",
    usual_model="MiniMax-M3",
    client=f"{_DIALECTS}:minimax",
    preference=78,
    preloaded=False,
    model_names="minimax",
)
XAI = Provider(
    name="xai",
    key_variable="XAI_API_KEY",
    address="https://api.x.ai/v1",
    usual_model="grok-4.7",
    client=f"{_DIALECTS}:xai",
    preference=80,
    preloaded=False,
)
GROQ = Provider(
    name="groq",
    key_variable="GROQ_API_KEY",
    address="https://api.groq.com/openai/v1",
    usual_model="openai/gpt-oss-120b",
    client=f"{_DIALECTS}:groq",
    preference=82,
    preloaded=False,
)
MISTRAL = Provider(
    name="mistral",
    key_variable="MISTRAL_API_KEY",
    address="https://api.mistral.ai/v1",
    usual_model="mistral-medium-3-5",
    client=f"{_DIALECTS}:mistral",
    preference=84,
    preloaded=False,
    model_names="[a-z]+tral|open-|labs-|ft:",
)
AZURE = Provider(
    name="azure",
    key_variable="AZURE_OPENAI_API_KEY",
    address="",
    usual_model="",  # a model is named by its deployment
    client=f"{_DIALECTS}:azure",
    preference=86,
    preloaded=False,
)

# Mainland China has its own servers and accounts. A key works on one side only.
QWEN_CN = QWEN._replace(name="qwen-cn", address="https://dashscope.aliyuncs.com/compatible-mode/v1", model_names="")
KIMI_CN = KIMI._replace(name="kimi-cn", address="https://api.moonshot.cn/v1", model_names="")
GLM_CN = GLM._replace(
    name="glm-cn", key_variable="ZHIPUAI_API_KEY", address="https://open.bigmodel.cn/api/paas/v4", model_names=""
)
MINIMAX_CN = MINIMAX._replace(name="minimax-cn", address="https://api.minimaxi.com/v1", model_names="")

PROVIDERS = Group("crewboard.providers", Provider, "provider")


def get(name: str) -> Provider:
    """Return the provider of this name. Raises if there is none, or if its package is broken."""
    return COMPATIBLE if name == COMPATIBLE.name else PROVIDERS.get(name)


def installed() -> list[Provider]:
    """Return the registered providers that load, the preferred ones first."""
    return sorted(PROVIDERS.working().values(), key=lambda provider: provider.preference)


def key_variables() -> list[str]:
    """Return the variables that hold the providers' keys."""
    return list(dict.fromkeys(provider.key_variable for provider in installed() if provider.key_variable))
