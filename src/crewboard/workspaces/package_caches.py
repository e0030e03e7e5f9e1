"""The packages that a project's set-ups have downloaded. Each tenant has its own, and only set-up writes there."""

import hashlib
import os
from pathlib import Path

from crewboard.settings.home import Home

NAME = "caches"


def root(home: Home, board: str) -> Path:
    return home.boards / board / NAME


def location(home: Home, board: str, project: str, tenant: str | None) -> Path:
    return root(home, board) / _key(project) / _key(tenant or "")


def make(cache: Path) -> int:
    """Make the cache if it is missing. Return when it was made, by which a checkout tells that it has been emptied."""
    mark = cache / "made"
    mark.mkdir(parents=True, exist_ok=True)
    return mark.lstat().st_mtime_ns


def for_landing(home: Home, board: str, project: str, tenant: str | None) -> Path:
    """Return the folder of the merge queue's checkout. It lies beside the cache, so no set-up can write there."""
    return location(home, board, project, tenant).with_suffix(".landing")


def _key(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


def variables_for_use(cache: Path) -> dict[str, str]:
    """Return where tools find the packages that they read from the cache whenever they build or run."""
    return {
        "CARGO_HOME": str(cache / "cargo"),
        "GOMODCACHE": str(cache / "go"),
        "COREPACK_HOME": str(cache / "corepack"),
        "UV_PYTHON_INSTALL_DIR": str(cache / "python"),
        "PLAYWRIGHT_BROWSERS_PATH": str(cache / "playwright"),
    }


def variables_for_setup(cache: Path) -> dict[str, str]:
    """Return where tools keep downloads. They are copied to a checkout: through a link, a worker could change them."""
    return {
        **variables_for_use(cache),
        "XDG_CACHE_HOME": str(cache / "other"),
        "PIP_CACHE_DIR": str(cache / "pip"),
        "UV_CACHE_DIR": str(cache / "uv"),
        "UV_LINK_MODE": "copy",
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "PIPENV_VENV_IN_PROJECT": "1",
        "YARN_CACHE_FOLDER": str(cache / "yarn"),
        "npm_config_cache": str(cache / "npm"),
        "npm_config_store_dir": str(cache / "pnpm"),
        "npm_config_package_import_method": "clone-or-copy",
    }
