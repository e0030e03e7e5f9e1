"""Writes that a crash or a power cut cannot leave half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

DRAFT = ".draft-"


@contextmanager
def whole(target: Path, *, once: bool = False, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """Write a file that appears complete or not at all. With `once`, one that is already there stays."""
    draft = target.with_name(DRAFT + os.urandom(8).hex())
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        (os.link if once else os.replace)(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def sync(*paths: Path) -> None:
    """Wait until these files and folders are on the disk."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
