"""Settings and keys as a page shows them, and refusing a change that was made on an older showing."""

import hmac
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict, Invalid
from crewboard.domain.text import phrase
from crewboard.services.setting_edits import is_variable
from crewboard.settings import masks, secrets
from crewboard.settings.config import Settings
from crewboard.settings.config_files import documented, known, read_toml, value_type

UNSET = "unset"  # the state of what has no saved value
_SALT = os.urandom(16)  # so that a state is no way to test guesses at a key
_CHANGING = threading.Lock()


@dataclass
class ShownSetting:
    name: str
    about: str
    value: str  # as it is saved, or "". A list has an item on each line
    default: str
    choices: tuple[str, ...]
    is_list: bool
    state: str


@dataclass
class ShownVariable:
    name: str
    is_saved: bool  # in .env
    is_set: bool  # there, or in the environment
    value: str | None  # None for a secret
    state: str


def state_of(saved: object) -> str:
    """Return a token that changes whenever what is saved does. It holds for this process only."""
    return UNSET if saved is None else hmac.digest(_SALT, ascii(saved).encode(), "sha256").hex()[:16]


@contextmanager
def changing() -> Iterator[None]:
    """Let one change at a time check its state and save."""
    with _CHANGING:
        yield


def refuse_stale(state: str, saved: object) -> None:
    if state == UNSET and saved is not None:
        raise Conflict(phrase("That is set already, so nothing was saved. Look at it first."))
    if state != state_of(saved):
        raise Conflict(phrase("That was changed elsewhere, so nothing was saved. Look at it, then send it again."))


def refuse_masked(value: object) -> None:
    """Refuse text that still has the mask in place of a password."""
    if masks.MASK in str(value):
        raise Invalid(phrase("{mask} stands for a password that is not shown. Type it again.", mask=masks.MASK))


def saved_value(session: Session, key: str) -> object:
    """Return what config.toml or .env holds for the key."""
    if is_variable(key):
        return secrets.stored(session.home).get(key)
    return read_toml(session.home.config, Settings).get(known(Settings, key).name)


def settings(session: Session, shape: Any, saved: Mapping[str, Any]) -> list[ShownSetting]:
    """Return each setting that the dataclass `shape` declares, except tables."""
    found = []
    for name, field in documented(shape).items():
        kind = value_type(field)
        if kind is dict:
            continue
        value = without_secrets(session, _as_text(saved.get(name)))
        default = "" if kind is list else _as_text(field.default)
        choices = ("true", "false") if kind is bool else field.metadata["among"]
        state = state_of(saved.get(name))
        found.append(ShownSetting(name, field.metadata["about"], value, default, choices, kind is list, state))
    return found


def variables(session: Session, names: Iterable[str], *, are_secret: bool = True) -> list[ShownVariable]:
    stored = secrets.stored(session.home)
    found = []
    for name in names:
        value = session.current.variables.get(name, "")
        shown = None if are_secret else without_secrets(session, value)
        found.append(ShownVariable(name, name in stored, bool(value), shown, state_of(stored.get(name))))
    return found


def without_secrets(session: Session, text: str) -> str:
    return masks.without_login(session.current.mask(text))


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
