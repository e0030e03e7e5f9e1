"""A home's settings and secrets as they are now."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from crewboard.domain.errors import Invalid
from crewboard.settings import config, declared, masks, secrets
from crewboard.settings.home import Home


class CurrentSettings(NamedTuple):
    settings: config.Settings
    variables: dict[str, str]
    mask: masks.Masker


class _Seen(NamedTuple):
    """The files' stamps and what was read from them: one value, as threads share a reader."""

    stamps: list[object]
    current: CurrentSettings


class SettingsReader:
    """Gives the current settings, reading the files again only when they have changed.

    `private` adds variables that are in no environment. More may be added to it later.
    With `keep_last_valid`, it keeps what it last read while a file has a mistake in it.
    """

    def __init__(self, home: Home, private: Mapping[str, str], *, keep_last_valid: bool = False) -> None:
        self._home = home
        self._private = private
        self._keep_last_valid = keep_last_valid
        self._files = (str(home.config), str(home.env), str(home.profiles))
        self._seen: _Seen | None = None

    def current(self) -> CurrentSettings:
        stamps: list[object] = [*map(_stamp, self._files), len(self._private)]
        seen = self._seen
        if seen and seen.stamps == stamps:
            return seen.current
        try:
            current = self._read()
        except Invalid:
            if not (seen and self._keep_last_valid):
                raise
            current = seen.current
        self._seen = _Seen(stamps, current)
        return current

    def _read(self) -> CurrentSettings:
        # `.env` wins over the process's own variables, so that a changed key reaches a gateway that is up.
        stored = secrets.stored(self._home)
        variables = {**secrets.over(os.environ, stored), **self._private}
        settings = config.load(self._home, variables)
        return CurrentSettings(settings, variables, declared.masker(self._home, settings, stored, self._private))


def _stamp(file: str) -> tuple[int, int, int] | None:
    """Return what changes whenever the file does."""
    try:
        status = os.stat(file)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
