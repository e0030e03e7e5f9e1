"""Getting a home ready for its first goal: a model, its key, and the starter crew."""

from collections.abc import Iterable
from contextlib import suppress

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict, CrewboardError, Invalid
from crewboard.domain.text import phrase
from crewboard.profiles import models, profile, starters
from crewboard.profiles.profile import Profile
from crewboard.services import assignees, capacity, profile_edits, setting_edits
from crewboard.settings import providers
from crewboard.settings.config_files import read_toml


def prepare(session: Session, lead: str, card_model: str | None = None) -> list[str]:
    """See that the profile `lead` can run a task, or refuse and change nothing. Return what to tell the person."""
    if lead in profile.names(session.home):
        leader = profile.load(session.home, lead, session.board)
    elif lead in assignees.elsewhere(session):
        return []
    else:
        leader = Profile(lead, session.home.profiles)
    picked = None
    choice = None
    if leader.is_agent:
        if not (session.settings.model or leader.model):
            picked = card_model or _from_key(session)
        choice = models.choose(card_model or picked, leader, session.settings)
    if choice and choice.key_env and not session.current.variables.get(choice.key_env):
        raise Invalid(
            phrase(
                "{model} needs a key. Set {variable} in the environment, or run `kanban setup`.",
                model=choice,
                variable=choice.key_env,
            )
        )
    notes = []
    if picked and choice:
        setting_edits.change(session, "model", picked)
        reason = "" if card_model else f", because {choice.key_env} is set"
        notes.append(
            phrase(
                "No model was set, so it is now {picked}{reason}. `kanban config set model` changes it.",
                picked=picked,
                reason=reason,
            )
        )
    wanted = starters.NAMES if lead == starters.ORCHESTRATOR and session.settings.model else [lead]
    created = create_starters(session, wanted)
    if created:
        notes.append(
            phrase(
                "Created from the starter crew: {names}. `kanban profiles list` shows them.", names=", ".join(created)
            )
        )
    return notes + _save_for_gateway(session, lead, card_model, choice)


def create_starters(session: Session, names: Iterable[str]) -> list[str]:
    """Create those of these starter profiles that no host has, and return their names."""
    present = {*profile.names(session.home), *assignees.elsewhere(session)}
    return [name for name in names if name not in present and _create_starter(session, name)]


def _from_key(session: Session) -> str:
    if session.settings.base_url:  # a provider's key must not go to a server that it was not set up for
        raise Invalid(
            phrase(
                "No model is set for {base_url}. Name one: kanban config set model NAME",
                base_url=session.settings.base_url,
            )
        )
    for provider in providers.installed():
        if provider.usual_model and provider.key_variable and session.current.variables.get(provider.key_variable):
            return f"{provider.name}:{provider.usual_model}"
    raise Invalid(
        phrase(
            "No model or key is set. Set one of {names} in the environment, or run `kanban setup`, which also "
            "takes a local model.",
            names=", ".join(providers.key_variables()),
        )
    )


def _create_starter(session: Session, name: str) -> bool:
    """Create a starter profile, and return whether this call did."""
    with suppress(Conflict):  # another command made it meanwhile
        profile_edits.create(session, name, {})
        return True
    return False


def _save_for_gateway(
    session: Session, lead: str, card_model: str | None, choice: models.ModelChoice | None
) -> list[str]:
    """Save the model and key that a running dispatcher lacks, since it cannot see this command's environment."""
    if not choice:
        return []
    settings, variables, _ = session.current
    saved = read_toml(session.home.config, type(settings))
    notes = []
    if not saved.get("model") and settings.model and not _dispatcher_can_run(session, lead, None):
        for name in ("base_url", "api_key_env", "model"):
            value = getattr(settings, name)
            if value and name not in saved:
                setting_edits.change(session, name, value)
        notes.append(f"Saved the model {settings.model} in {session.home.config}, for the running gateway.")
    if choice.key_env and not _dispatcher_can_run(session, lead, card_model):
        setting_edits.change(session, choice.key_env, variables[choice.key_env])
        notes.append(f"Saved {choice.key_env} in {session.home.env}, because the running gateway does not have it.")
    return notes


def _dispatcher_can_run(session: Session, name: str, card_model: str | None) -> bool:
    with suppress(CrewboardError):
        capacity.survey(session).check_model(session.board, name, card_model)
        return True
    return False
