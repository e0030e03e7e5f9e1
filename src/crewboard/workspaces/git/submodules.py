"""Finding the user's own copies of a commit's submodules, from which a checkout gets them without a network."""

import re
from pathlib import Path

from crewboard.workspaces.git.commands import Git


def users_copy(source: Git, name: str) -> Git | None:
    """Return the user's checkout of the submodule at this path. A nested repository that they do not track is none."""
    folder = source.folder / name
    if (folder / ".git").exists() and source.commit("HEAD") and name in source.submodules("HEAD"):
        return Git(folder)
    return None


def address(source: Git) -> str:
    """Return where the user fetches a submodule from, without any user name or token that a web address has."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", source.run("config", "remote.origin.url", allow=[1])[1])


def is_reachable(folder: Path) -> bool:
    """Return whether this is a folder with no link on the way to it."""
    return folder.is_dir() and folder.resolve() == folder
