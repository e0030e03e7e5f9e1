"""Getting a home ready for its first goal: a model, its key, and the starter crew."""

from contextlib import suppress

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict, CrewboardError, Invalid
from crewboard.profiles import models, profile, starters
from crewboard.profiles.profile import Profile
from crewboard.services import assignees, capacity
from crewboard.settings import providers
from crewboard.settings.config_files import read_toml
from crewboard.verbs import config, profiles


def prepare(session: Session, lead: str, card_model: str | None = None) -> list[str]:
    """See that `lead` can run a card, or refuse and change nothing. Returns what to tell the person."""
    present, others = profile.names(session.home), assignees.elsewhere(session)
    if lead in others and lead not in present:
        return []
    role = profile.load(session.home, lead, session.board) if lead in present else Profile(lead, session.home.profiles)
    picked = None if session.settings.model or role.model or not role.is_agent else card_model or _from_key(session)
    choice = models.choose(card_model or picked, role, session.settings) if role.is_agent else None
    if choice and choice.key_env and not session.current.variables.get(choice.key_env):
        raise Invalid(f"{choice} needs a key. Set {choice.key_env} in the environment, or run `kanban setup`.")
    notes = []
    if picked and choice:
        config.set_setting(session, "model", picked)
        reason = "" if card_model else f", because {choice.key_env} is set"
        notes.append(f"No model was set, so it is now {picked}{reason}. `kanban config set model` changes it.")
    wanted = starters.NAMES if lead == starters.ORCHESTRATOR and session.settings.model else [lead]
    if hired := [name for name in wanted if name not in (*present, *others) and _hire(session, name)]:
        notes.append(f"Created from the starter crew: {', '.join(hired)}. `kanban profiles list` shows them.")
    return notes + _share(session, lead, card_model, choice)


def _from_key(session: Session) -> str:
    if session.settings.base_url:  # a provider's key must not go to a server that it was not set up for
        raise Invalid(f"No model is set for {session.settings.base_url}. Name one: kanban config set model NAME")
    for provider in providers.installed():
        if provider.key_variable and session.current.variables.get(provider.key_variable):
            return f"{provider.name}:{provider.usual_model}"
    raise Invalid(
        f"No model or key is set. Set one of {', '.join(providers.key_variables())} in the environment, "
        "or run `kanban setup`, which also takes a local model."
    )


def _hire(session: Session, name: str) -> bool:
    with suppress(Conflict):  # another command made it meanwhile
        profiles.create_profile(session, name)
        return True
    return False


def _share(session: Session, lead: str, card_model: str | None, choice: models.ModelChoice | None) -> list[str]:
    """A dispatcher that is already up cannot see this command's environment, so what it lacks is saved."""
    if not choice:
        return []
    settings, variables, _ = session.current
    saved, notes = read_toml(session.home.config, type(settings)), []
    if not saved.get("model") and settings.model and not _dispatcher_can_run(session, lead, None):
        for name in ("base_url", "api_key_env", "model"):
            if (value := getattr(settings, name)) and name not in saved:
                config.set_setting(session, name, value)
        notes.append(f"Saved the model {settings.model} in {session.home.config}, for the running gateway.")
    if choice.key_env and not _dispatcher_can_run(session, lead, card_model):
        config.set_setting(session, choice.key_env, variables[choice.key_env])
        notes.append(f"Saved {choice.key_env} in {session.home.env}, because the running gateway does not have it.")
    return notes


def _dispatcher_can_run(session: Session, name: str, card_model: str | None) -> bool:
    with suppress(CrewboardError):
        capacity.survey(session).check_model(session.board, name, card_model)
        return True
    return False
