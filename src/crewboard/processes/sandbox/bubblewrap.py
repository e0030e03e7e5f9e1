"""Confining a command in namespaces of its own, on Linux."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from crewboard.processes.sandbox import rules, unprivileged
from crewboard.processes.sandbox.box import Sandbox, Wrapper
from crewboard.processes.sandbox.rules import SYSTEM

NAME = "bubblewrap"
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")


def wrapper(box: Sandbox, stack: ExitStack) -> Wrapper:
    """Return the wrapper. Nothing writable is kept in memory, so the run's limit on disk space covers it all."""
    arguments = [_bwrap(), *_ISOLATION, *_kernel_files()]
    if box.network or box.join_loopback:
        arguments.append("--share-net")
    for place in ("/tmp", "/dev/shm"):
        fresh = tempfile.TemporaryDirectory(dir=box.temporary.parent, ignore_cleanup_errors=True)
        arguments += ["--bind", stack.enter_context(fresh), place]
    for link in filter(os.path.islink, SYSTEM):
        arguments += ["--symlink", os.readlink(link), link]
    allowed = rules.of(box, (*SYSTEM, "/etc/resolv.conf"))
    views = stack.enter_context(closing(unprivileged.Views(allowed.public)))
    in_memory = {"/", "/dev"}
    for path, access in allowed.paths:
        if access == "write":
            arguments += ["--bind", str(path), str(path)]
            in_memory.discard(str(path))
        elif access == "read" and path not in views.refused:
            arguments += ["--ro-bind", views.sources.get(path, str(path)), str(path)]
        elif path.is_dir():
            arguments += ["--tmpfs", str(path)]
            in_memory.add(str(path))
        else:
            arguments += ["--ro-bind", os.devnull, str(path)]
    for place in sorted(in_memory):
        arguments += ["--remount-ro", place]
    steps = [step for step in (views.attach if views.sources else None, box.join_loopback) if step]

    def prepare() -> None:
        for step in steps:
            step()

    return Wrapper([*arguments, "--chdir", str(box.workspace), "--"], prepare if steps else None)


def _kernel_files() -> list[str]:
    """Return the arguments that protect the kernel's settings and private tables from root."""
    if os.geteuid() != 0:
        return []
    arguments = ["--ro-bind", "/proc/sys", "/proc/sys"]
    for file in unprivileged.private_in_proc():
        arguments += ["--ro-bind", os.devnull, file]
    return arguments


def trouble() -> str | None:
    """Return why it does not work here, if it does not."""
    program = _bwrap()
    if not program:
        return "bubblewrap is not installed (apt install bubblewrap)"
    trial = [program, "--ro-bind", "/", "/", *_ISOLATION, "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, capture_output=True, text=True, check=False)
    if done.returncode:
        return f"bubblewrap does not work here ({done.stderr.strip()})"
    system = {Path(folder).resolve() for folder in SYSTEM if os.path.isdir(folder) and os.geteuid() == 0}
    with closing(unprivileged.Views(system)) as views:
        return f"bubblewrap cannot keep root from the private files in {views.refused[0]}" if views.refused else None


def _bwrap() -> str:
    # Not from PATH, which may hold a folder that an agent can write to.
    return shutil.which("bwrap", path="/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin") or ""


def with_loopback(box: Sandbox, stack: ExitStack) -> Sandbox | None:
    from crewboard.processes.sandbox.loopback import Loopback

    maker = [_bwrap(), "--ro-bind", "/", "/", "--unshare-user-try", "--unshare-net"]
    return replace(box, join_loopback=Loopback(maker, stack).join)
