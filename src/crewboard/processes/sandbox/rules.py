"""The paths that a command may read and write, whichever back end confines it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crewboard.processes.sandbox.box import Sandbox

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/var/cache/fontconfig")
PACKAGE = Path(__file__).parents[2]


class Rules(NamedTuple):
    """Each path as "read", "hide" or "write". A later rule overrides an earlier one, so the outermost come first."""

    paths: list[tuple[Path, str]]
    public: Sequence[Path] = ()  # readable folders in which root is to read only what any user can


def _program_paths(box: Sandbox, system: Sequence[str], user: Path) -> set[Path]:
    """Return the outermost paths that programs need to read, leaving out any that would expose private files."""
    folders = box.environment.get("PATH", "").split(os.pathsep)
    folders = [one for one in folders if not Path(one).is_relative_to(box.workspace)]  # a worker may make it a link
    needed = [*system, sys.prefix, sys.base_prefix, str(PACKAGE), *folders]
    for folder in filter(os.path.isabs, folders):
        needed += map(str, _python_files(Path(folder), box.workspace))
    needed += [value for name, value in box.environment.items() if name.startswith("SSL_CERT_") or "_CA_" in name]
    paths = {Path(path).resolve() for path in needed if os.path.isabs(path)}
    paths = {path for path in paths if path != user and not path.is_relative_to(box.board_home)}
    paths = {path for path in paths if str(path) in system or not user.is_relative_to(path)}
    return {path for path in paths if not path.is_relative_to(box.workspace) and paths.isdisjoint(path.parents)}


def of(box: Sandbox, system: Sequence[str]) -> Rules:
    """Return what the command may read and write, and what is hidden from it."""
    user = Path.home().resolve()
    shared = _program_paths(box, system, user)
    named = {path for path in box.readable if Path(os.path.realpath(path)) == path and path != box.board_home}
    visible = {path for path in shared | named if os.path.exists(path)}
    rules = [(path, "read") for path in sorted(visible.difference(box.writable))]
    rules += [(path, "write") for path in (box.workspace, box.temporary, *box.writable)]
    unseen = (user, box.board_home, *box.hidden)
    hidden = {path for path in unseen if os.path.exists(path) and not visible.isdisjoint(path.parents)}
    if os.geteuid() != 0:
        return Rules(_ordered(hidden, rules))

    from crewboard.processes.sandbox import unprivileged

    ours = {Path(path).resolve() for path in (sys.prefix, sys.base_prefix, PACKAGE)}
    theirs = {path for path in shared - named - ours if not path.is_relative_to(user)}
    public = {path for path in shared if (path in theirs or str(path) in system) and path.is_dir()}
    granted = [path for path, _ in rules if path not in public]
    # A private folder on the way to a granted path is replaced by an empty one, which can be entered.
    on_the_way = {folder for path in granted for folder in path.parents if not public.isdisjoint(folder.parents)}
    private = filter(unprivileged.is_private, on_the_way)
    hidden |= {path for path in private if not any(path.is_relative_to(one) for one in granted)}
    return Rules(_ordered(hidden, rules), sorted(public))


def _ordered(hidden: set[Path], granted: list[tuple[Path, str]]) -> list[tuple[Path, str]]:
    rules = [*((path, "hide") for path in sorted(hidden)), *granted]
    return sorted(rules, key=lambda rule: len(rule[0].parts))


def _python_files(folder: Path, workspace: Path) -> list[Path]:
    """Return what a Python on PATH needs. Without its libraries it would fail, or pass for another."""
    python = folder / "python3"
    if not os.path.exists(python) or folder.resolve().is_relative_to(workspace):
        return []
    if folder.name == "shims" and os.path.isdir(folder.with_name("versions")):  # pyenv
        return [folder.parent]
    return [home / name for home in (folder, python.resolve().parent) for name in (".", "../lib", "../pyvenv.cfg")]
