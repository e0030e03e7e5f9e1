"""The compilers and interpreters in the user's home, which a confined command needs more of than their programs."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from crewboard.processes.sandbox import Sandbox

_OWN_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")
_USUAL_PROGRAMS = (".cargo/bin", "go/bin")  # a service's PATH often lacks them


def added(box: Sandbox) -> Sandbox:
    """Return the sandbox with the user's toolchains readable. Their settings and credentials stay hidden."""
    user = Path.home().resolve()
    pythons = user / ".local/share/uv/python"
    usual = [*(user / name for name in _USUAL_PROGRAMS), *sorted(pythons.glob("*/bin"), reverse=True)]
    folders = [*box.environment.get("PATH", "").split(os.pathsep), *(str(one) for one in usual if one.is_dir())]
    environment = {**box.environment, "PATH": os.pathsep.join(dict.fromkeys(folders))}
    needed = [pythons]
    for folder in map(Path, filter(os.path.isabs, folders)):
        if not folder.is_relative_to(box.workspace):  # a worker chooses where links there lead
            needed += _installations(folder)
    rustup = Path(os.environ.get("RUSTUP_HOME") or user / ".rustup").resolve()
    if rustup.is_dir():
        environment["RUSTUP_HOME"] = str(rustup)
        needed.append(rustup)
    safe = [path for path in needed if user in path.parents and not path.is_relative_to(box.board_home)]
    return replace(box, environment=environment, readable=[*box.readable, *safe])


def _installations(folder: Path) -> Iterator[Path]:
    """Yield what the Node, its package managers, Go and uv in a folder of PATH need."""
    for name in ("node", "go", "uv"):
        if os.path.exists(folder / name):
            program = (folder / name).resolve()
            top = program.parent.parent
            yield from (program, top / "lib/node_modules", top / "include/node")
            if (top / "pkg/tool").is_dir():
                yield top
    for name in ("npm", "pnpm", "yarn"):  # `npm install --global` may have put these apart from Node
        package = Path(os.path.realpath(folder / name)).parent.parent
        if package.parent.name == "node_modules":
            yield package


def led_by_checkout(box: Sandbox) -> Sandbox:
    """Return the sandbox with the workspace's own environment first on PATH, whether or not it exists yet."""
    own = [str(box.workspace / name) for name in _OWN_PROGRAMS]
    path = os.pathsep.join(dict.fromkeys([*own, *box.environment.get("PATH", "").split(os.pathsep)]))
    return replace(box, environment={**box.environment, "PATH": path})
