"""The board's file store. Artifacts and attachments are copied here."""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crewboard.domain.errors import Forbidden, Invalid, NotFound, TooLarge
from crewboard.domain.text import phrase


def locate(name: str, base: Path, within: Sequence[Path] | None, limit: int) -> Path:
    """Return the file that `name` means, links followed. With `within`, it must lie in one of those folders."""
    path = Path(os.path.realpath(base / os.path.expanduser(name)))
    if within is not None and not any(path.is_relative_to(folder) for folder in within):
        raise Forbidden(f'"{name}" is outside the workspace {base}. Copy the file into the workspace first.')
    if not os.path.exists(path):
        if "\ufffd" in name:
            raise Invalid(f'The name of "{name}" is not UTF-8, as happens in a ZIP from Windows. Rename the file.')
        if within is None:
            raise NotFound(f'There is no file "{name}".')
        raise NotFound(f'There is no file "{name}" (looked for {path}). Write it first, or leave it out.')
    if not path.is_file():
        raise Invalid(f'"{name}" is not an ordinary file. Name each file by itself.')
    if path.stat().st_size > limit:
        raise TooLarge(
            phrase(
                '"{name}" has {size:,} bytes; the limit is {limit:,} (setting file_bytes).',
                name=name,
                size=path.stat().st_size,
                limit=limit,
            )
        )
    return path


def stored_name(name: str) -> str:
    """Return the name as people type it, without control characters or marks that make an extension read backwards."""
    composed = unicodedata.normalize("NFC", name)
    return re.sub(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "_", composed)


def keep(store: Path, task_id: str, source: Path) -> tuple[str, int]:
    """Copy in a file that `locate` gave, durably. Return its key and size."""
    import shutil

    from crewboard.settings import disk
    from crewboard.settings.checked_paths import CheckedPath

    key = f"{task_id}/{os.urandom(4).hex()}/{stored_name(source.name)}"
    target = store / key
    target.parent.mkdir(parents=True)
    try:
        with CheckedPath(source).open("rb") as original, target.open("xb") as copy:
            shutil.copyfileobj(original, copy)
        disk.sync(target, target.parent, target.parent.parent, store)
    except BaseException:
        remove(store, key)
        raise
    return key, target.stat().st_size


def remove(store: Path, key: str) -> None:
    """Remove a file, and the folders that this leaves empty."""
    path = store / key
    path.unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()
        path.parent.parent.rmdir()
