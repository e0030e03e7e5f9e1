"""Confining a command with Landlock and a filter of system calls, on Linux. It needs no program and no privilege."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from crewboard.processes.sandbox import rules, unprivileged
from crewboard.processes.sandbox.box import Sandbox, Wrapper
from crewboard.processes.sandbox.warden import ruleset, seccomp
from crewboard.processes.sandbox.warden.plan import Plan

NAME = "Landlock"
_OLDEST = 3  # before this version, any file of the user's can be emptied
_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from crewboard.processes.sandbox.warden.main import main; main(*sys.argv[2:])"
)
_PACKAGED = (Path("/usr"), Path("/nix/store"))  # too many files for a rule each


def trouble() -> str | None:
    if os.uname().machine not in seccomp.MACHINES or sys.maxsize < 2**32:
        return "Landlock is used only on x86-64 and ARM64"
    try:
        if ruleset.version() < _OLDEST:
            return "Landlock needs Linux 6.2 or newer"
    except OSError as error:
        return f"Landlock is not available ({error.strerror})"
    with ExitStack() as stack:
        folder = _folder(None, stack)
        paths = {"/": "read", str(folder): "write"}
        plan = Plan(paths, [], False, str(folder), None, str(folder), ruleset.version(), os.getpid())
        trial = [*_arguments(plan, folder), "chmod", "700", str(folder)]  # the warden must read its memory for this
        done = subprocess.run(trial, env={}, capture_output=True, text=True, check=False)
    return f"Landlock does not work here ({done.stderr.strip()})" if done.returncode else None


def wrapper(box: Sandbox, stack: ExitStack) -> Wrapper:
    folder = _folder(box.temporary.parent, stack)
    memory = _folder(folder, stack)
    allowed = rules.of(box, (*rules.SYSTEM, "/etc/resolv.conf", "/sys/devices/system/cpu"))
    packaged = [path for path in allowed.public if path in _PACKAGED]
    private = [file for path in packaged for file in unprivileged.private_below(path)]
    paths = {str(path): "private" for path in private}
    paths |= {str(path): access for path, access in allowed.paths}
    source = rules.PACKAGE.parent  # on Python's path in an editable install, where pip fails unless it can list it
    is_covered = any(source.is_relative_to(path) for path in paths)
    if not is_covered and not any(one.is_relative_to(source) for one in (Path.home().resolve(), box.board_home)):
        paths[str(source)] = "list"
    paths[str(memory)] = "write"
    public = [str(path) for path in allowed.public if path not in packaged]
    if packaged:
        public.append("/usr/local/etc")
    servers = box.servers or folder
    plan = Plan(paths, public, box.network, str(servers), box.proxy_port, str(memory), ruleset.version(), os.getpid())
    return Wrapper(_arguments(plan, folder))


def with_loopback(box: Sandbox, stack: ExitStack) -> Sandbox | None:
    return box if box.servers else replace(box, servers=_folder(box.temporary.parent, stack))


def _arguments(plan: Plan, folder: Path) -> list[str]:
    file = folder / "plan.json"
    file.write_text(json.dumps(plan._asdict()))
    return [sys.executable, "-I", "-S", "-c", _START, str(rules.PACKAGE.parent), str(file)]


def _folder(parent: Path | None, stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True))).resolve()
