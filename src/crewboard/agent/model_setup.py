"""Trying a model and making it the home's default, for `kanban setup` and the dashboard's first run."""

from collections.abc import Mapping, Sequence

from crewboard.access.session import Session
from crewboard.domain.text import joined, phrase
from crewboard.profiles import models
from crewboard.profiles.models import TRIAL_SECONDS, ModelChoice
from crewboard.services import setting_edits
from crewboard.settings import providers, proxy_variables, secrets
from crewboard.settings.config_files import edit_toml

OTHER = "other"  # in place of a provider: any OpenAI-compatible server
_OTHER_KEY = "MODEL_API_KEY"


def server(provider_name: str, base_url: str | None) -> ModelChoice:
    """Return the provider's usual model, at its own address or the one given."""
    if provider_name == OTHER:
        return models.parse("", base_url)
    provider = providers.get(provider_name)
    models.check_server(base_url)
    return ModelChoice(provider.name, provider.usual_model, base_url, provider.key_variable)


def key_variable(choice: ModelChoice) -> str | None:
    """Return the variable that the model's key is saved as, or None if it takes no key."""
    return choice.key_env or (_OTHER_KEY if choice.provider == models.COMPATIBLE else None)


def listed(at: ModelChoice, key: str | None, variables: Mapping[str, str]) -> list[str]:
    """Return the models that the server says it has."""
    if at.provider == providers.AZURE.name:  # its list is of what could be deployed
        return []
    from crewboard.agent.models import listing  # loads the providers' SDKs

    return listing.names(at._replace(name=at.name or "any"), key, variables)


def proposed(at: ModelChoice, names: Sequence[str]) -> str:
    """Return the model to propose. A local server has only what was put there."""
    return names[0] if names and at.name not in names and not at.key_env else at.name


def named(at: ModelChoice, name: str) -> ModelChoice:
    """Return the server's model of this name."""
    if at.provider == models.COMPATIBLE:
        return models.parse(name, at.base_url)
    return models.parse(f"{at.provider}:{name.removeprefix(f'{at.provider}:')}", at.base_url)


def trial_seconds(session: Session) -> float:
    """Return how long a model on trial may say nothing."""
    return min(TRIAL_SECONDS, session.settings.model_idle_seconds or TRIAL_SECONDS)


def try_out(session: Session, choice: ModelChoice, key: str | None) -> str:
    """Send the model one request, and raise if it does not answer. Return a remark about its reply, or ""."""
    setting_edits.check_followers(session, str(choice))
    from crewboard.agent import tool_support  # loads the providers' SDKs

    return tool_support.check(choice, key, session.current.variables, trial_seconds(session))


def save(session: Session, choice: ModelChoice, key: str | None, remark: str) -> str:
    """Save a model that has answered, with its key. Return what to tell the person."""
    key_env = key_variable(choice)
    session.home.make()
    if key and key_env:
        secrets.store(session.home, key_env, key)
    unusual_key = key_env if key and key_env != choice.key_env else None
    edit_toml(session.home.config, {"model": str(choice), "base_url": choice.base_url, "api_key_env": unusual_key})
    session.catalog.ring(session.board)
    saved = phrase("{model} answered, and is now the default model.", model=str(choice))
    return joined(" ", [words for words in (saved, remark, proxy_variables.keep(session.home)) if words])
