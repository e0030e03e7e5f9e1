"""Verbs about settings and secrets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain.errors import Invalid, NotFound
from crewboard.rendering.style import Style, indented, line, table
from crewboard.services import setting_edits
from crewboard.services.setting_edits import is_variable
from crewboard.settings import masks, secrets
from crewboard.settings.config import OVERRIDES, Settings
from crewboard.settings.config_files import documented, known

Key = Annotated[str, Traits(completes_as="SETTING")]


@dataclass
class Setting:
    key: str
    value: Any
    about: str


def _value_text(setting: Setting) -> str:
    """Return the value as it could be typed again."""
    if setting.value is None:
        return ""
    text = ",".join(setting.value) if isinstance(setting.value, list) else str(setting.value)
    return indented(text, "")


@verb(
    "config get",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.MAINTAIN,
    rank=2,
    render=lambda setting, _: [_value_text(setting)],
)
def get_setting(session: Session, key: Key) -> Setting:
    """Print a setting. A secret is never printed.

    Args:
        key: A setting, or a variable of .env in capitals.
    """
    if not is_variable(key):
        field = known(Settings, key)
        return Setting(field.name, getattr(session.settings, field.name), field.metadata["about"])
    value = session.current.variables.get(key)
    if not value:
        raise NotFound(f"{key} is not set. To set it: kanban config set {key} VALUE")
    return Setting(key, value if key in OVERRIDES else masks.MASK, "A variable.")


def _render_changed(setting: Setting, _: Style) -> list[str]:
    if setting.value in (None, []):
        return [f"{line(setting.key)} is not set."]
    return [f"{line(setting.key)} is now {_value_text(setting)}"]


def _audit_subject(given: Mapping[str, Any]) -> str:
    """Return the key, with its value unless that may be a secret."""
    key = str(given["key"])
    value = str(given["value"])
    if not value.strip():
        return f"{key} removed"
    if is_variable(key) and key not in OVERRIDES:
        return key
    return f"{key} = {masks.without_login(value)}"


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
    session: Session, key: Key, value: Annotated[str, Traits(is_text=True, reads_stdin=True, empty_removes=True)]
) -> Setting:
    """Change a setting, from the next run on.

    Args:
        key: A setting for config.toml, or a variable for .env in capitals, such as DEEPSEEK_API_KEY.
        value: Its value. An empty one removes it.
    """
    setting_edits.change(session, key, value)
    if is_variable(key) and not value.strip():
        return Setting(key, None, "Removed.")
    try:
        return get_setting(session, key)
    except Invalid as error:
        remark(f"It is saved, but another setting is wrong. {error}")
        return Setting(key, masks.MASK if is_variable(key) else value or None, "Saved.")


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
    variables = filter(is_variable, secrets.stored(session.home))
    return [get_setting(session, key) for key in (*documented(Settings), *variables)]
