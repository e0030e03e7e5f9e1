"""Verbs behind the first run. They are not in `verbs/`, which is below the models' clients."""

from dataclasses import dataclass

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.agent import model_setup
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.text import phrase
from crewboard.profiles import models, profile, starters
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.services import onboarding, shown_settings
from crewboard.settings import providers
from crewboard.settings.providers import Provider
from crewboard.web.words import said

_HTTP = {Surface.HTTP}


@dataclass
class Start:
    providers: list[tuple[Provider, bool]]  # each with whether its key is set
    model: str | None  # the default, if it has all that it needs
    trial_seconds: float
    state: str


@verb("dashboard-start", permission=Permission.ADMIN, reads=True, section=None, surfaces=_HTTP)
def start(session: Session) -> Start:
    """Return the providers to choose from, and the model that is set."""
    variables = session.current.variables
    offered = [(one, bool(variables.get(one.key_variable or ""))) for one in providers.installed()]
    present = _present(session)
    model = str(present) if present and (not present.key_env or variables.get(present.key_env)) else None
    return Start(offered, model, model_setup.trial_seconds(session), shown_settings.state_of(present))


@verb(
    "dashboard-setup",
    permission=Permission.ADMIN,
    keeps_secrets=True,
    audit_subject=lambda given: str(given["provider"]),
    section=None,
    surfaces=_HTTP,
)
def set_up(session: Session, provider: str, *, state: str, address: str = "", key: str = "", model: str = "") -> str:
    """Try a model, and make it the default if it answers. A home with no profile also gets the starter crew.

    Args:
        provider: Its provider, or "other".
        state: The state that was shown.
        address: Its server, if that is not the provider's own.
        key: Its key. Otherwise the one that is set for that server.
        model: Its name. Otherwise the provider's usual one, or the first that a local server lists.
    """
    shown_settings.refuse_stale(state, _present(session))
    if not address.strip() and (provider == model_setup.OTHER or not providers.get(provider).address):
        raise Invalid(phrase("Give the server's address."))
    server = model_setup.server(provider, address.strip() or None)
    used_key = key.strip() or _key_for(session, server)
    if server.key_env and not used_key:
        raise Invalid(phrase("Paste a key for {provider}.", provider=provider))
    choice = model_setup.named(server, model.strip() or _usual_model(session, server, used_key))
    remark = model_setup.try_out(session, choice, used_key)
    with shown_settings.changing():
        shown_settings.refuse_stale(state, _present(session))  # a trial can take minutes
        saved = model_setup.save(session, choice, used_key, remark)
    if not profile.names(session.home):
        onboarding.create_starters(session, starters.NAMES)
    return said(saved)


def _present(session: Session) -> ModelChoice | None:
    try:
        return models.choose(None, Profile("", session.home.profiles), session.settings)
    except CrewboardError:
        return None


def _key_for(session: Session, server: ModelChoice) -> str | None:
    """Return the key that is set for this server. Sending one to another address would be a way to read it."""
    present = _present(session)
    if present and (present.provider, present.base_url) == (server.provider, server.base_url):
        return session.current.variables.get(present.key_env or "")
    return None if server.base_url else session.current.variables.get(server.key_env or "")


def _usual_model(session: Session, server: ModelChoice, key: str | None) -> str:
    names = [] if server.key_env else model_setup.listed(server, key, session.current.variables)
    name = model_setup.proposed(server, names)
    if not name:
        raise Invalid(phrase("The server listed no models. Check its address and key, or name a model to try."))
    return name
