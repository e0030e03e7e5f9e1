"""Extracting one entry of a tar that cannot be trusted.

`tarfile`'s own safe filter will not do: it refuses the outward links that every virtual environment has.
"""

import os
import shutil
import tarfile
from pathlib import Path


def extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, folder: Path, *, least_mode: int) -> None:
    """Write a file, folder or link at a new path inside `folder`, through no link. Raise `TarError` otherwise.

    `least_mode` has the permissions that a file gets whatever the entry says.
    """
    target = folder / entry.name
    is_plain = not {"", ".", ".."} & set(entry.name.split("/"))
    if not is_plain or os.path.realpath(target) != str(target):
        raise tarfile.TarError(f"the entry {entry.name!r} is out of place")
    target.parent.mkdir(parents=True, exist_ok=True)
    content = tar.extractfile(entry) if entry.isfile() else None
    if entry.isdir():
        target.mkdir(exist_ok=True)
    elif entry.issym():
        target.symlink_to(entry.linkname)
    elif content:
        with target.open("xb") as file:
            shutil.copyfileobj(content, file)
        target.chmod(entry.mode & 0o777 | least_mode)
    else:
        raise tarfile.TarError(f"the entry {entry.name!r} is no file, folder or link")
