"""A home's settings and secrets as they are now."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from crewboard.domain.errors import Invalid
from crewboard.settings import config, declared, secrets
from crewboard.settings.home import Home


class CurrentSettings(NamedTuple):
    settings: config.Settings
    variables: dict[str, str]
    mask: secrets.Masker


class SettingsReader:
    """Reads the files again only when they have changed. `private` adds variables that are in no environment.

    A `forgiving` one keeps what it last read while a file has a mistake in it.
    """

    def __init__(self, home: Home, private: Mapping[str, str], *, forgiving: bool = False) -> None:
        self._home, self._private, self._forgiving = home, private, forgiving
        self._files = (str(home.config), str(home.env), str(home.profiles))
        self._seen: tuple[object, CurrentSettings] | None = None

    def current(self) -> CurrentSettings:
        stamp = [_stamp(file) for file in self._files]
        if not self._seen or self._seen[0] != stamp:
            try:
                self._seen = stamp, self._read()
            except Invalid:
                if not (self._seen and self._forgiving):
                    raise
                self._seen = stamp, self._seen[1]
        return self._seen[1]

    def _read(self) -> CurrentSettings:
        # `.env` wins over the process's own variables, so that a changed key reaches a gateway that is up.
        stored = secrets.stored(self._home)
        variables = {**os.environ, **stored, **self._private}
        settings = config.load(self._home, variables)
        return CurrentSettings(settings, variables, declared.masker(self._home, settings, stored, self._private))


def _stamp(file: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(file)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
