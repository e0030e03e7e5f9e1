"""Changing a setting of config.toml or a variable of .env."""

from contextlib import suppress
from typing import Any

from crewboard.access.session import Session
from crewboard.domain import zones
from crewboard.domain.errors import Invalid, phrase
from crewboard.profiles import models
from crewboard.services import assignees
from crewboard.settings import secrets
from crewboard.settings.config import OVERRIDES, SEARCH_ENGINES, Settings, refuse_misspelt
from crewboard.settings.config_files import checked, documented, edit_toml, known, read_toml


def is_variable(key: str) -> bool:
    """Return whether the key names a variable of .env, and not a setting."""
    return key.isupper() and key.lower() not in documented(Settings)


def change(session: Session, key: str, value: str) -> None:
    """Check a value and save it. An empty one removes the key."""
    session.home.make()
    if is_variable(key):
        _change_variable(session, key, value)
    else:
        _change_setting(session, key, value)
    with suppress(Invalid):  # another setting is still wrong
        session.catalog.ring(session.board)


def _change_variable(session: Session, key: str, value: str) -> None:
    if value.strip():  # a bad one in .env would stop every later command
        refuse_misspelt(key)
        if key in OVERRIDES:
            _check(*checked(Settings, OVERRIDES[key], value))
    secrets.store(session.home, key, value.strip() or None)


def _change_setting(session: Session, key: str, value: str) -> None:
    name = known(Settings, key).name
    parsed = checked(Settings, key, value)[1] if value else None
    _check(name, parsed)
    if name == "timezone" and parsed:
        parsed = zones.name(parsed)
    if name == "model":
        saved = read_toml(session.home.config, Settings)
        models.check_change(saved.get("model"), parsed, saved, 'kanban config set {name} ""')
        check_followers(session, parsed)
        if parsed and ":" in parsed and not session.settings.base_url:
            models.parse(parsed)
    edit_toml(session.home.config, {name: parsed})


def _check(name: str, value: Any) -> None:
    if name in ("base_url", "api_key_env"):
        models.check_server(**{name: value})
    if name == "timezone" and value:
        zones.name(value)
    if name == "search_engine" and value and value.lower() not in SEARCH_ENGINES:
        raise Invalid(
            phrase(
                'There is no search engine "{name}". There are: {known}.', name=value, known=", ".join(SEARCH_ENGINES)
            )
        )


def check_followers(session: Session, model: str | None) -> None:
    """Refuse a new model for the home if a profile that follows it has a server or key that would not fit."""
    old = read_toml(session.home.config, Settings).get("model")
    for profile in assignees.everyone(session):
        if profile.is_agent and not profile.model:
            how = f'kanban profiles edit {profile.name} --{{flag}} "", or give that profile a --model'
            models.check_change(old, model, vars(profile), how)
