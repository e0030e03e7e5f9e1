"""A run's temporary folder. Its place follows from the run, so whoever ends the run can remove it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from crewboard.settings.home import Home


def location(home: Home, board: str, run_id: int) -> Path:
    return home.temporary / f"{board}-{run_id}"


def make(home: Home, board: str, run_id: int) -> Path:
    folder = location(home, board, run_id)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def checkout(home: Home, board: str, run_id: int) -> Path:
    """Return where the run has its throwaway checkout, if it has one."""
    return location(home, board, run_id).resolve() / "throwaway" / "checkout"


def loan(home: Home, board: str, run_id: int) -> Path:
    """Return where the run notes what it lent a coding agent, if it has one."""
    return location(home, board, run_id) / "loan.json"


def runs_with_one(home: Home, board: str) -> list[int]:
    names = (folder.name.removeprefix(f"{board}-") for folder in home.temporary.glob(f"{board}-*"))
    return [int(name) for name in names if name.isdecimal()]


def remove(home: Home, board: str, run_id: int) -> None:
    """Remove the folder, once the run's processes are gone. What cannot be removed is left for `gc`."""
    folder = location(home, board, run_id)
    with suppress(OSError, RecursionError):
        try:
            folder.rmdir()
        except FileNotFoundError:
            return
        except OSError:
            make_writable(folder)
            shutil.rmtree(folder, ignore_errors=True)


def make_writable(folder: Path) -> None:
    """Make a folder and those below it writable, so that they can be removed. Go's module cache, for one, is not."""
    if folder.is_symlink():
        return
    folder.chmod(0o700)
    for parent, names, _ in os.walk(folder):
        for name in names:
            path = os.path.join(parent, name)
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)
