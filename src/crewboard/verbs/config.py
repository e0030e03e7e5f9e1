"""Verbs about settings and secrets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from crewboard.access.session import Session
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain.errors import Invalid, NotFound
from crewboard.profiles import models
from crewboard.rendering.style import Style, indented, line, table
from crewboard.services import assignees
from crewboard.settings import secrets
from crewboard.settings.config import OVERRIDES, SEARCH_ENGINES, Settings, refuse_misspelt
from crewboard.settings.config_files import checked, documented, edit_toml, known, read_toml


@dataclass
class Setting:
    key: str
    value: Any
    about: str


def _is_variable(key: str) -> bool:
    return key.isupper() and key.lower() not in documented(Settings)


def _check(name: str, value: Any) -> None:
    if name in ("base_url", "api_key_env"):
        models.check_server(**{name: value})
    if name == "search_engine" and value and value.lower() not in SEARCH_ENGINES:
        raise Invalid(f'There is no search engine "{value}". There are: {", ".join(SEARCH_ENGINES)}.')


def check_followers(session: Session, model: str | None) -> None:
    """Profiles that name no model follow the home's, with whatever server and key they have."""
    old = read_toml(session.home.config, Settings).get("model")
    for role in assignees.everyone(session):
        if role.is_agent and not role.model:
            how = f'kanban profiles edit {role.name} --{{flag}} "", or give that profile a --model'
            models.check_change(old, model, vars(role), how)


def _value_text(setting: Setting) -> str:
    return "" if setting.value is None else indented(str(setting.value), "")


@verb(
    "config get",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.MAINTAIN,
    rank=2,
    render=lambda setting, _: [_value_text(setting)],
)
def get_setting(session: Session, key: str) -> Setting:
    """Print a setting. A secret is never printed.

    Args:
        key: A setting, or a variable of .env in capitals.
    """
    if not _is_variable(key):
        field = known(Settings, key)
        return Setting(field.name, getattr(session.settings, field.name), field.metadata["about"])
    if not (value := session.current.variables.get(key)):
        raise NotFound(f"{key} is not set. To set it: kanban config set {key} VALUE")
    return Setting(key, value if key in OVERRIDES else secrets.MASK, "A variable.")


def _render_changed(setting: Setting, _: Style) -> list[str]:
    if setting.value is None:
        return [f"{line(setting.key)} is not set."]
    return [f"{line(setting.key)} is now {_value_text(setting)}"]


def _audit_subject(given: Mapping[str, Any]) -> str:
    """Return the key, with its value unless that may be a secret."""
    key = str(given["key"])
    value = str(given["value"])
    if not value.strip():
        return f"{key} removed"
    if _is_variable(key) and key not in OVERRIDES:
        return key
    without_login = re.sub(r"://.*@", f"://{secrets.MASK}@", value)
    return f"{key} = {without_login}"


@verb(
    "config set",
    audit_subject=_audit_subject,
    permission=Permission.ADMIN,
    keeps_secrets=True,
    surfaces=ON_HOST,
    section=Section.MAINTAIN,
    render=_render_changed,
)
def set_setting(
    session: Session, key: str, value: Annotated[str, Traits(is_text=True, reads_stdin=True, empty_removes=True)]
) -> Setting:
    """Change a setting, from the next run on.

    Args:
        key: A setting for config.toml, or a variable for .env in capitals, such as DEEPSEEK_API_KEY.
        value: Its value. An empty one removes it.
    """
    session.home.make()
    if _is_variable(key):
        if value.strip():  # a bad one in .env would stop every later command
            refuse_misspelt(key)
            if key in OVERRIDES:
                _check(*checked(Settings, OVERRIDES[key], value))
        secrets.store(session.home, key, value.strip() or None)
    else:
        name, parsed = checked(Settings, key, value) if value else (known(Settings, key).name, None)
        _check(name, parsed)
        if name == "model":
            saved = read_toml(session.home.config, Settings)
            models.check_change(saved.get("model"), parsed, saved, 'kanban config set {name} ""')
            check_followers(session, parsed)
            if parsed and ":" in parsed and not session.settings.base_url:
                models.parse(parsed)
        edit_toml(session.home.config, {name: parsed})
    session.catalog.ring(session.board)
    return Setting(key, None, "Removed.") if _is_variable(key) and not value.strip() else get_setting(session, key)


def _render_settings(found: Sequence[Setting], style: Style) -> Iterator[str]:
    return table([[one.key, _value_text(one) or ("-", "faint"), (one.about, "faint")] for one in found], style)


@verb(
    "config list",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.MAINTAIN,
    aliases=["config ls"],
    render=_render_settings,
)
def list_settings(session: Session) -> list[Setting]:
    """List every setting with its value, and the variables of .env."""
    return [
        get_setting(session, key)
        for key in (*documented(Settings), *filter(_is_variable, secrets.stored(session.home)))
    ]
