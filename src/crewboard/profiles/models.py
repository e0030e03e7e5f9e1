"""Which model a card runs on, and where its key is."""

from collections.abc import Mapping
from typing import NamedTuple

from crewboard.domain.errors import Invalid, suggestion
from crewboard.profiles.profile import Profile
from crewboard.settings import providers
from crewboard.settings.config import Settings
from crewboard.settings.providers import PROVIDERS

COMPATIBLE = providers.COMPATIBLE.name


class ModelChoice(NamedTuple):
    provider: str
    name: str
    base_url: str | None = None  # None is the provider's own
    key_env: str | None = None

    def __str__(self) -> str:
        return self.name if self.provider == COMPATIBLE else f"{self.provider}:{self.name}"


def parse(model: str, base_url: str | None = None, key_env: str | None = None) -> ModelChoice:
    provider, name = _split(model)
    check_server(base_url, key_env)
    if provider != COMPATIBLE:
        usual_key = PROVIDERS.get(provider).key_variable
        return ModelChoice(provider, name, base_url, key_env or usual_key)
    if base_url:
        return ModelChoice(COMPATIBLE, name, base_url, key_env)
    known = PROVIDERS.names()
    hint = suggestion(name.partition(":")[0], known)
    raise Invalid(
        f'The model "{model}" names no known provider.{hint} '
        f"Write provider:name with one of {', '.join(known)}, or give a base URL."
    )


def check_server(base_url: str | None = None, api_key_env: str | None = None) -> None:
    if base_url and not base_url.lower().startswith(("http://", "https://")):
        raise Invalid(f'"{base_url}" is not a base URL. Write it like http://localhost:8080/v1.')
    if api_key_env and not api_key_env.isidentifier():
        raise Invalid("api_key_env is the name of a variable, not the key. Store the key with `kanban config set`.")


def check_change(old: str | None, new: str | None, kept: Mapping[str, object], how: str) -> None:
    """Refuse a change of provider that would leave the old one's server or key beside the new model.

    `kept` are the settings that stay. `how` is the command that removes one of them.
    """
    if not old or (new and _provider(new) == _provider(old)):
        return
    bare = new and _provider(new) == COMPATIBLE  # any server may be asked for a bare name
    for name in filter(kept.get, ("api_key_env",) if bare else ("base_url", "api_key_env")):
        raise Invalid(
            f"{name} was set for {old}, and with another provider's model a key could go to the wrong server. "
            f"Remove it first: {how.format(name=name, flag=name.replace('_', '-'))}"
        )


def choose(card_model: str | None, profile: Profile, settings: Settings) -> ModelChoice:
    """Return the card's model, or else the profile's, or else the home's.

    A server and its key belong together and serve bare names. A model that names another provider gets neither,
    so that a key is never sent to a server that it was not set up for.
    """
    model = card_model or profile.model or settings.model
    if not model:
        raise Invalid("No model is set. Run `kanban setup`, or `kanban config set model PROVIDER:NAME`.")
    provider = _provider(model)
    serving = [
        source
        for source, own in ((profile, profile.model), (settings, None))
        if provider == _provider(own or settings.served_model or settings.model or model)
        or (provider == COMPATIBLE and source.base_url)
    ]
    key_env = None
    for source in serving:
        key_env = key_env or source.api_key_env
        if source.base_url:
            return parse(model, source.base_url, key_env)
    return parse(model, None, key_env)


def any_models() -> list[str]:
    """Return a stand-in for each provider's models, and one for bare names."""
    return ["*", *(f"{provider}:*" for provider in PROVIDERS.names())]


def any_of_provider(model: str) -> str:
    """Return the entry of `any_models` that stands for this model."""
    provider = _provider(model)
    return "*" if provider == COMPATIBLE else f"{provider}:*"


def _provider(model: str) -> str:
    return _split(model)[0]


def _split(model: str) -> tuple[str, str]:
    """Return the provider and the model's name. A bare name may hold a colon of its own, as "qwen3:8b" does."""
    prefix, _, name = model.replace("：", ":").partition(":")
    provider = prefix.strip().lower()
    if name.strip() and provider in PROVIDERS.names():
        return provider, name.strip()
    return COMPATIBLE, model.strip()
