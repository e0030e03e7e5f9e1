"""The values of a project's `.env` files, so that they can be masked wherever else they turn up."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from crewboard.domain.errors import Invalid
from crewboard.settings import env_files
from crewboard.settings.config_files import read_text
from crewboard.settings.declared import secrets_in, url_passwords
from crewboard.settings.masks import Masker
from crewboard.settings.printed_secrets import OutputMasker, names_a_password

_LONG_PART = re.compile(r"[A-Za-z0-9]{8,}")


class EnvValues:
    """The entries that have been seen so far. One stays known when its file is renamed or removed."""

    def __init__(self) -> None:
        self.has_looked = False
        self._lines: dict[str, str] = {}  # each entry as it is written, with how it is shown
        self._values: list[tuple[str, str]] = []  # with their names
        self._private_lines: dict[str, str] = {}  # those that no example file has
        self._keys: list[str] = []  # of their values, those that code is unlikely to have by chance
        self._file_masks: dict[Masker, Callable[[str], str]] = {}  # the latest, as a search asks for each file

    def look_in(self, folders: Iterable[Path]) -> Self:
        files = list(_files(folders))
        examples = _lines(text for name, text in files if not env_files.is_one(name))
        for written, shown in _lines(text for name, text in files if env_files.is_one(name)).items():
            if written in self._lines:
                continue
            values = _values(written)
            self._lines[written] = shown
            self._values += values
            if written not in examples:
                self._private_lines[written] = shown
                self._keys += [key for name, value in values for key in _keys_in(name, value)]
        self.has_looked = True
        self._file_masks = {}
        return self

    def keys(self) -> list[str]:
        """Return the values that no other file is likely to have by chance."""
        return Masker(self._keys).secrets

    def with_declared(self, declared: Masker) -> Masker:
        """Return every value, together with the declared secrets."""
        secrets = [secret for _, value in self._values for secret in secrets_in(value)]
        passwords = [(name, value) for name, value in self._values if names_a_password(name)]
        return Masker([*declared.secrets, *secrets], words=[*declared.words, *passwords])

    def output_mask(self, declared: Masker) -> Callable[[str], str]:
        """Return what masks the values and the declared secrets in a program's output."""
        return _mask(self._lines, "", OutputMasker(self.with_declared(declared)))

    def file_mask(self, declared: Masker) -> Callable[[str], str]:
        """Return what masks them in another file. It spares more, since an agent must be able to read the code."""
        mask = self._file_masks.get(declared)
        if not mask:
            keys = Masker([*declared.secrets, *self._keys], words=declared.words)
            mask = _mask(self._private_lines, "^", OutputMasker(keys))
            self._file_masks = {declared: mask}
        return mask


def _mask(lines: Mapping[str, str], start: str, mask_values: Masker) -> Callable[[str], str]:
    """Return what also hides a plain value, where its whole entry stands between `start` and a line's end."""
    if not lines:
        return mask_values
    entry = re.compile(rf"{start}({'|'.join(map(re.escape, lines))})(?=\r?$)", re.MULTILINE)
    return lambda text: mask_values(entry.sub(lambda found: lines[found[1]], text))


def _keys_in(name: str, value: str) -> list[str]:
    return secrets_in(value) if _is_key(name, value) else url_passwords(value)


def _is_key(name: str, value: str) -> bool:
    """Return whether the value is named like a key or looks random, unlike `us-east-1` or `shop.settings`."""
    if names_a_password(name):
        return True
    parts = [value] if name.upper().endswith("KEY") else _LONG_PART.findall(value)
    return any(any(map(str.isdigit, part)) and any(map(str.isalpha, part)) for part in parts)


def _values(written: str) -> list[tuple[str, str]]:
    """Return each line of the entry's value, with its name."""
    from dotenv import dotenv_values

    parsed = dotenv_values(stream=io.StringIO(written.lstrip("# \t")), interpolate=False)
    return [(name, line) for name, value in parsed.items() for line in (value or "").splitlines()]


def _lines(texts: Iterable[str]) -> dict[str, str]:
    """Return each entry that has a value, as it is written, with how it is shown."""
    entries = (entry for text in texts for entry in env_files.entries(text))
    return {written: shown for shown, written, _ in entries if "=" in shown and shown != written}


def _files(folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each `.env` and example of one. A link is followed only within its folder."""
    for top in folders:
        for folder, inner, names in os.walk(top):
            inner[:] = set(inner) - env_files.NOT_ENTERED
            for name in filter(env_files.is_one_or_example, names):
                file = Path(os.path.realpath(Path(folder, name)))
                with suppress(OSError, Invalid):
                    is_inside = file.is_relative_to(os.path.realpath(top))
                    if is_inside and file.is_file() and file.stat().st_size <= env_files.LARGEST_BYTES:
                        yield name, read_text(file)
