"""Telling caches and installed packages, which can be made again, from work."""

import os
from pathlib import Path

_FOLDERS = ("__pycache__", "node_modules")
_ENVIRONMENT_FOLDERS = ("bin", "etc", "include", "lib", "lib64", "man", "share")
_ENVIRONMENT_FILES = ("pyvenv.cfg", "CACHEDIR.TAG", ".gitignore", ".lock")
_ENVIRONMENT = {*_ENVIRONMENT_FOLDERS, *_ENVIRONMENT_FILES}


def is_rebuilt(path: Path, workspace: Path) -> bool:
    """Return whether this file or folder of a workspace holds only a cache or installed packages.

    A virtual environment may have work beside its own contents. Then only those contents count.
    A workspace that is itself an environment does not count, because its `lib` or `bin` may be the project's.
    """
    if path.name in _ENVIRONMENT and path.parent != workspace and _is_environment(path.parent):
        return True
    if _is_environment(path):
        return os.access(path, os.R_OK) and _ENVIRONMENT.issuperset(os.listdir(path))
    return (path.name in _FOLDERS and os.path.isdir(path)) or os.path.exists(path / "CACHEDIR.TAG")


def _is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg")
