"""Which model a card runs on, and where its key is."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from crewboard.domain.errors import Invalid, suggestion
from crewboard.domain.text import phrase
from crewboard.profiles.profile import Profile
from crewboard.settings import providers
from crewboard.settings.config import Settings
from crewboard.settings.extensions import BrokenExtension
from crewboard.settings.providers import PROVIDERS

COMPATIBLE = providers.COMPATIBLE.name
TRIAL_SECONDS = 120  # for which a model that is being tried may say nothing


class ModelChoice(NamedTuple):
    provider: str
    name: str
    base_url: str | None = None  # None is the provider's own
    key_env: str | None = None

    def __str__(self) -> str:
        return self.name if self.provider == COMPATIBLE else f"{self.provider}:{self.name}"


class RequestOptions(NamedTuple):
    """What a profile asks of each request to a model."""

    effort: str | None = None
    context_tokens: int | None = None
    fields: Mapping[str, Any] = {}  # added to the request's JSON


def parse(model: str, base_url: str | None = None, key_env: str | None = None) -> ModelChoice:
    provider, name = _split(model)
    check_server(base_url, key_env)
    if provider != COMPATIBLE:
        record = PROVIDERS.get(provider)
        if not (base_url or record.address):
            raise Invalid(
                phrase('"{model}" needs your own endpoint as its base URL. `kanban setup` asks for it.', model=model)
            )
        return ModelChoice(provider, name, base_url, key_env or record.key_variable)
    if base_url:
        return ModelChoice(COMPATIBLE, name, base_url, key_env)
    known = PROVIDERS.names()
    prefix, _, tag = name.partition(":")
    if prefix in known and tag:
        raise Invalid(
            phrase(
                '"{name}" is not how {provider} names its models, such as {provider}:{usual}. '
                "For a local model, write ollama:{typed} or give a base URL.",
                name=tag,
                provider=prefix,
                usual=PROVIDERS.get(prefix).usual_model,
                typed=name,
            )
        )
    hint = suggestion(prefix, known)
    raise Invalid(
        phrase(
            'The model "{model}" names no known provider.{hint} '
            "Write provider:name with one of {known}, or give a base URL.",
            model=model,
            hint=hint,
            known=", ".join(known),
        )
    )


def check_server(base_url: str | None = None, api_key_env: str | None = None) -> None:
    if base_url and not base_url.lower().startswith(("http://", "https://")):
        raise Invalid(
            phrase('"{address}" is not a base URL. Write it like http://localhost:8080/v1.', address=base_url)
        )
    if api_key_env and not api_key_env.isidentifier():
        raise Invalid(
            phrase("api_key_env is the name of a variable, not the key. Store the key with `kanban config set`.")
        )


def check_change(old: str | None, new: str | None, kept: Mapping[str, object], how: str) -> None:
    """Refuse a change of provider that would leave the old one's server or key beside the new model.

    `kept` are the settings that stay. `how` is the command that removes one of them.
    """
    if not old or (new and _provider(new) == _provider(old)):
        return
    bare = new and _provider(new) == COMPATIBLE  # any server may be asked for a bare name
    tied_to_old = ("api_key_env",) if bare else ("base_url", "api_key_env")
    if name := next(filter(kept.get, tied_to_old), None):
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
        raise Invalid(phrase("No model is set. Run `kanban setup`, or `kanban config set model PROVIDER:NAME`."))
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


def request_options(choice: ModelChoice, profile: Profile, settings: Settings) -> RequestOptions:
    """Return the profile's options for this model. Its `[request]` table is in its own provider's terms."""
    own_provider = _provider(profile.model or settings.model or "")
    fields = profile.request if choice.provider == own_provider else {}
    return RequestOptions(profile.reasoning_effort, profile.context_tokens, fields)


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
    if name.strip() and provider in PROVIDERS.names() and _could_serve(provider, name.strip()):
        return provider, name.strip()
    return COMPATIBLE, model.strip()


def _could_serve(provider: str, name: str) -> bool:
    """Say whether the name is of the provider's kind. "mistral:7b" is a local model, and must stay at home."""
    try:
        pattern = PROVIDERS.get(provider).model_names
    except BrokenExtension:  # `parse` reports it
        return True
    return not pattern or bool(re.match(pattern, name.lower()))
