"""The user's login, of which an agent has a copy. Only refreshed tokens go back, as a login can also name programs."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from crewboard.profiles.presets import Preset
from crewboard.settings import disk
from crewboard.settings.checked_paths import CheckedPath

_MOST_BYTES = 2**20


def exists(preset: Preset, variables: Mapping[str, str], passed: Sequence[str]) -> bool:
    """Return whether the agent has a login, a key among the `passed` variables, or settings that name another way."""
    if preset.users_file(preset.login, variables).is_file():
        return True
    if any(name in (*preset.keys, *preset.other_logins) for name in passed):
        return True
    files = [preset.users_file(name, variables) for name in preset.settings if not name.endswith(".md")]
    text = "".join(file.read_text(errors="replace") for file in files if file.is_file())
    return any(word in text for word in (*preset.keys, *preset.other_logins))


def secrets(preset: Preset, variables: Mapping[str, str]) -> list[str]:
    """Return the tokens of the user's login, to be masked."""
    return secrets_in(preset, CheckedPath(preset.users_file(preset.login, variables).resolve()))


def secrets_in(preset: Preset, login: CheckedPath) -> list[str]:
    """Return the tokens that a login holds now."""
    found: list[str] = []

    def note(fields: dict[str, Any]) -> None:
        for key, value in fields.items():
            if key in (*preset.tokens, *preset.keys, "key") and isinstance(value, str):
                found.append(value)

    with suppress(OSError, ValueError, RecursionError), login.open("rb") as file:
        json.loads(file.read(_MOST_BYTES), object_hook=note)
    return found


def exchange(users: Path, copy: CheckedPath, lent: Path, tokens: Sequence[str]) -> None:
    """Give the user the tokens that the agent refreshed, and the agent those that anyone else did.

    `lent` holds the login as both last had it. A file that is missing or half written waits for the next call.
    """
    with suppress(OSError, ValueError, RecursionError):
        before = json.loads(lent.read_bytes())
        current = json.loads(users.read_bytes())
        merged = _refreshed(current, before, _read(copy), tokens)
        if merged == before:
            return
        data = json.dumps(merged, indent=2).encode()
        if merged != current:
            _save(users.resolve(), data)
        copy.save(data)
        _save(lent, data)


def _read(copy: CheckedPath) -> Any:
    """Return the agent's copy, or None if it has none that can be read."""
    with suppress(OSError, ValueError, RecursionError), copy.open("rb") as file:
        return json.loads(file.read(_MOST_BYTES))
    return None


def _save(file: Path, data: bytes) -> None:
    with disk.whole(file, mode=0o600) as new:
        new.write(data)


def _refreshed(users: Any, before: Any, agents: Any, tokens: Sequence[str]) -> Any:
    """Return the user's login with the agent's new tokens. Where both have new ones, the user's stay."""
    if not (isinstance(users, dict) and isinstance(before, dict) and isinstance(agents, dict)):
        return users
    merged = {key: _refreshed(value, before.get(key), agents.get(key), tokens) for key, value in users.items()}
    held = [key for key in tokens if users.get(key)]
    is_untouched = all(users[key] == before.get(key) for key in held)
    offered = {key: agents[key] for key in held if key in agents}
    is_whole = all(value and isinstance(value, str | int | float) for value in offered.values())
    return merged | offered if is_untouched and is_whole else merged
