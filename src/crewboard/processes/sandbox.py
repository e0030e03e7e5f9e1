"""A shell command confined by the operating system, with bounds on its time and output."""

import json
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.errors import Forbidden, Invalid, TooLarge

COMMAND_BYTES = 100_000  # the kernel takes 128 KB in one argument
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/var/cache/fontconfig")
_MACOS = ("/System/Library", "/System/Volumes/Preboot", "/Library", "/Applications", "/var/db", "/var/select")
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")
_SEATBELT = "/usr/bin/sandbox-exec"
SEAM = 16_384  # kept beyond the limit until secrets are masked, so that no cut leaves half of one


@dataclass(frozen=True)
class Sandbox:
    """What a command can reach. Paths are real ones: a path that leads through a link is left out."""

    workspace: Path
    temporary: Path  # becomes HOME and TMPDIR; each command's /tmp is made beside it
    environment: Mapping[str, str]
    board_home: Path  # hidden, but for the paths below it that are named here
    readable: Sequence[Path] = ()  # one inside the workspace becomes read-only
    network: bool = False
    confined: bool = True
    hidden: Sequence[Path] = ()  # folders that stay out of sight inside a readable one
    writable: Sequence[Path] = ()  # besides the workspace and the temporary folder
    join_loopback: Callable[[], None] | None = None  # set by `with_loopback`


class _Wrapper(NamedTuple):
    arguments: Sequence[str] = ()
    prepare: Callable[[], None] | None = None  # called in the new process, before it executes


class _Rules(NamedTuple):
    """Each path as "read", "hide" or "write". A later rule overrides an earlier one, so the outermost come first."""

    paths: list[tuple[Path, str]]
    sources: Mapping[Path, str] = {}  # what is mounted at a path, if not the path itself
    prepare: Callable[[], None] | None = None


class Result(NamedTuple):
    code: int | None  # None when it was stopped at its time limit
    output: str  # standard output and error, interleaved


def run(box: Sandbox, command: str, *, seconds: float, limit: int = 20_000, mask: Callable[[str], str] = str) -> Result:
    """Run `command` in the workspace, and end what it leaves running. Keeps `limit` characters, from both ends."""
    room = 4 * limit + SEAM
    kept = bytearray()
    with started(box, command) as process:
        deadline = time.monotonic() + seconds
        for chunk in output(process, until=lambda: time.monotonic() >= deadline):
            kept += chunk
            del kept[room:-room]
        code = process.poll()
    text = mask(as_text(kept))
    if len(text) > limit:
        text = f"{text[: limit // 2]}\n[The middle of the output is left out.]\n{text[-limit // 2 :]}"
    return Result(code, text)


def _wrapper(box: Sandbox, stack: ExitStack) -> _Wrapper:
    if not box.confined:
        return _Wrapper()
    if sys.platform == "darwin":
        return _seatbelt(box, stack)
    return _bubblewrap(box, stack)


@contextmanager
def started(box: Sandbox, command: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Start `command` in the workspace. On leaving, end it and what it has left running."""
    if "\0" in command:
        raise Invalid("A command cannot hold a NUL character.")
    script = command.encode(errors="replace")
    if len(script) > COMMAND_BYTES:
        raise TooLarge(f"The limit for a command is {COMMAND_BYTES:,} bytes. Put it in a file, and run that.")
    with ExitStack() as stack, _execute(box, _wrapper(box, stack), script) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _execute(box: Sandbox, wrapper: _Wrapper, script: bytes) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [*wrapper.arguments, shutil.which("bash", path=os.defpath) or "/bin/sh", "-c", script],
        preexec_fn=wrapper.prepare,  # it makes system calls only, and takes no lock
        cwd=box.workspace,
        env={**box.environment, "HOME": str(box.temporary), "TMPDIR": str(box.temporary)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def output(process: "subprocess.Popen[bytes]", until: Callable[[], bool]) -> Iterator[bytes]:
    """Yield what it writes, until it exits or `until` says so."""
    assert process.stdout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while not until():
            if not selector.select(0.1):
                if process.poll() is not None and not selector.select(0):  # a background process holds the pipe
                    return
            elif chunk := os.read(process.stdout.fileno(), 65_536):
                yield chunk
            else:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                    return


def as_text(written: bytearray) -> str:
    return written.decode(errors="replace").replace("\0", "\ufffd")


def with_loopback(box: Sandbox, stack: ExitStack) -> Sandbox | None:
    """Return the sandbox with commands that reach each other's ports, or None if this kind cannot allow just that."""
    if box.network or not box.confined or box.join_loopback:
        return box
    if sys.platform != "linux":
        return None
    from crewboard.processes.loopback import Loopback

    maker = [_working_bubblewrap(), "--ro-bind", "/", "/", "--unshare-user-try", "--unshare-net"]
    return replace(box, join_loopback=Loopback(maker, stack).join)


def _program_paths(box: Sandbox, system: Sequence[str], user: Path) -> set[Path]:
    """Return the outermost paths that programs need to read, leaving out any that would expose private files."""
    folders = box.environment.get("PATH", "").split(os.pathsep)
    folders = [one for one in folders if not Path(one).is_relative_to(box.workspace)]  # a worker may make it a link
    needed = [*system, sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]), *folders]
    for folder in filter(os.path.isabs, folders):
        needed += map(str, _python_files(Path(folder), box.workspace))
    needed += [value for name, value in box.environment.items() if name.startswith("SSL_CERT_") or "_CA_" in name]
    paths = {Path(path).resolve() for path in needed if os.path.isabs(path)}
    paths = {path for path in paths if path != user and not path.is_relative_to(box.board_home)}
    paths = {path for path in paths if str(path) in system or not user.is_relative_to(path)}
    return {path for path in paths if not path.is_relative_to(box.workspace) and paths.isdisjoint(path.parents)}


def _rules(box: Sandbox, system: Sequence[str], stack: ExitStack) -> _Rules:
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
        return _Rules(_ordered(hidden, rules))

    from crewboard.processes import unprivileged

    ours = {Path(path).resolve() for path in (sys.prefix, sys.base_prefix, Path(__file__).parents[1])}
    theirs = {path for path in shared - named - ours if not path.is_relative_to(user)}
    public = {path for path in shared if (path in theirs or str(path) in system) and path.is_dir()}
    views = stack.enter_context(closing(unprivileged.Views(sorted(public))))
    granted = [path for path, _ in rules if path not in public]
    # A private folder on the way to a granted path is replaced by an empty one, which can be entered.
    on_the_way = {folder for path in granted for folder in path.parents if not public.isdisjoint(folder.parents)}
    private = {*views.hidden, *filter(unprivileged.is_private, on_the_way)}
    hidden |= {path for path in private if not any(path.is_relative_to(one) for one in granted)}
    return _Rules(_ordered(hidden, rules), views.sources, views.attach if views.sources else None)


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


def _bubblewrap(box: Sandbox, stack: ExitStack) -> _Wrapper:
    """Return the Linux wrapper. Nothing writable is kept in memory, so the run's limit on disk space covers it all."""
    arguments = [_working_bubblewrap(), *_ISOLATION, *_kernel_files()]
    if box.network or box.join_loopback:
        arguments.append("--share-net")
    for place in ("/tmp", "/dev/shm"):
        fresh = tempfile.TemporaryDirectory(dir=box.temporary.parent, ignore_cleanup_errors=True)
        arguments += ["--bind", stack.enter_context(fresh), place]
    for link in filter(os.path.islink, _SYSTEM):
        arguments += ["--symlink", os.readlink(link), link]
    rules = _rules(box, (*_SYSTEM, "/etc/resolv.conf"), stack)
    in_memory = {"/", "/dev"}
    for path, access in rules.paths:
        if access == "write":
            arguments += ["--bind", str(path), str(path)]
            in_memory.discard(str(path))
        elif access == "read":
            arguments += ["--ro-bind", rules.sources.get(path, str(path)), str(path)]
        elif path.is_dir():
            arguments += ["--tmpfs", str(path)]
            in_memory.add(str(path))
        else:
            arguments += ["--ro-bind", os.devnull, str(path)]
    for place in sorted(in_memory):
        arguments += ["--remount-ro", place]
    steps = [step for step in (rules.prepare, box.join_loopback) if step]

    def prepare() -> None:
        for step in steps:
            step()

    return _Wrapper([*arguments, "--chdir", str(box.workspace), "--"], prepare if steps else None)


def _kernel_files() -> list[str]:
    """Return the arguments that protect the kernel's settings and private tables from root."""
    if os.geteuid() != 0:
        return []
    from crewboard.processes import unprivileged

    arguments = ["--ro-bind", "/proc/sys", "/proc/sys"]
    for file in unprivileged.private_in_proc():
        arguments += ["--ro-bind", os.devnull, file]
    return arguments


def trouble() -> str | None:
    """Return why no command can be confined here, if none can."""
    if sys.platform == "darwin":
        return None if os.path.exists(_SEATBELT) else f"there is no {_SEATBELT}"
    program = _bwrap()
    if not program:
        return "bubblewrap is not installed (apt install bubblewrap)"
    trial = [program, "--ro-bind", "/", "/", *_ISOLATION, "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, capture_output=True, text=True, check=False)
    return f"bubblewrap does not work here ({done.stderr.strip()})" if done.returncode else None


def _bwrap() -> str:
    # Not from PATH, which may hold a folder that an agent can write to.
    return shutil.which("bwrap", path="/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin") or ""


@cache
def _working_bubblewrap() -> str:
    if cause := trouble():
        raise _refusal(cause)
    return _bwrap()


def _seatbelt(box: Sandbox, stack: ExitStack) -> _Wrapper:
    if cause := trouble():
        raise _refusal(cause)
    templates = {
        "read": "(allow file-read* {0}) (deny file-write* {0})",
        "hide": "(deny file-read-data {0})",
        "write": "(allow file-read* file-write* {0})",
    }
    policy = [Path(__file__).with_name("sandbox.sb").read_text()]
    for path, access in _rules(box, (*_SYSTEM, *_MACOS), stack).paths:
        place = f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
        policy.append(templates[access].format(place))
    return _Wrapper([_SEATBELT, "-D", f"NETWORK={box.network}", "-p", "\n".join(policy)])


def _refusal(cause: str) -> Forbidden:
    return Forbidden(
        f"No command was run, because there is no sandbox: {cause}. A person can fix that, or accept the risk "
        "of unconfined commands with the profile setting terminal_unconfined."
    )
