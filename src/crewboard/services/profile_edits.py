"""Making and changing a profile's folder."""

import os
import shutil
from typing import Any

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict, Invalid, phrase
from crewboard.profiles import models, profile, starters
from crewboard.profiles.profile import SETTINGS_FILE, SOUL_FILE, Profile
from crewboard.settings.config_files import edit_toml, read_toml, write_text

Options = dict[str, Any]  # settings of a profile; None removes one


def create(session: Session, name: str, options: Options, soul: str | None = None) -> None:
    """Make a profile, whole or not at all. An agent that has a starter's name gets that starter's template."""
    instructions = ""
    if not (options.get("command") or options.get("acp") or options.get("agent")):
        defaults, instructions = starters.template(name)
        options = defaults | options
    _check(session, name, options)
    folder = session.home.profiles / name
    taken = Conflict(
        phrase('The profile "{name}" exists already. `kanban profiles edit {name}` changes it.', name=name)
    )
    if folder.exists():
        raise taken
    session.home.make()
    draft = session.home.profiles / f".new-{os.urandom(6).hex()}"
    (draft / "skills").mkdir(parents=True)
    edit_toml(draft / SETTINGS_FILE, options)
    write_text(draft / SOUL_FILE, instructions if soul is None else soul)
    try:
        draft.rename(folder)
    except OSError:
        shutil.rmtree(draft)
        if folder.exists():
            raise taken from None
        raise
    _announce(session, options)


def edit(session: Session, name: str, options: Options, soul: str | None) -> None:
    """Change some of a profile's settings, or its instructions."""
    folder = profile.folder(session.home, name)
    if not options and soul is None:
        raise Invalid(f"Say what to change, or edit {SETTINGS_FILE} and {SOUL_FILE} in {folder}.")
    saved = read_toml(folder / SETTINGS_FILE, Profile)
    _check(session, name, saved | options)
    if "model" in options and not (saved | options).get("agent"):
        new = options["model"] or session.settings.model
        kept = {key: value for key, value in saved.items() if key not in options}
        how = f'kanban profiles edit {name} --{{flag}} ""'
        models.check_change(saved.get("model") or session.settings.model, new, kept, how)
    edit_toml(folder / SETTINGS_FILE, options)
    os.utime(session.home.profiles)  # running processes then read again which variables are secrets
    if soul is not None:
        write_text(folder / SOUL_FILE, soul)
    _announce(session, options)


def _announce(session: Session, options: Options) -> None:
    """Tell running processes that a profile has changed."""
    if "api_key_env" in options:
        for file in (session.home.config, session.home.env):
            if file.exists():
                file.touch()  # so that they read again what to mask
    session.catalog.ring(session.board)


def _check(session: Session, name: str, options: Options) -> None:
    given = {key: value for key, value in options.items() if value is not None}
    wanted = Profile(name, session.home.profiles / name, **given)
    if name == "none":
        raise Invalid(phrase('"none" means no assignee, so it cannot name a profile.'))
    if wanted.command and wanted.model:
        raise Invalid(phrase("A profile has a model or a command, not both."))
    if wanted.acp and (wanted.model or wanted.command):
        raise Invalid(
            phrase("A profile with an ACP agent has no model or command. Choose the model in the agent's settings.")
        )
    if wanted.agent and (wanted.acp or wanted.command):
        raise Invalid(phrase("A profile has one of agent, acp and command."))
    if wanted.agent and given.get("acp_allow"):
        raise Invalid(phrase("A coding agent works in the sandbox without asking, so acp_allow does not apply."))
    if wanted.agent and wanted.base_url:
        raise Invalid(phrase("A coding agent takes its server from its own settings, not from base_url."))
    if wanted.body == "acp" and wanted.api_key_env:
        raise Invalid("An ACP agent gets its keys by the profile's env. Use --env in place of --api-key-env.")
    models.check_server(wanted.base_url, wanted.api_key_env)
    if not wanted.agent and (wanted.model or (wanted.base_url and session.settings.model)):
        models.choose(None, wanted, session.settings)
