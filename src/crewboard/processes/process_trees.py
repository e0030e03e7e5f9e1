"""Ending everything that a run started. No bare pid is ever signalled: psutil checks who holds it now."""

import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

_GONE = (psutil.NoSuchProcess, psutil.AccessDenied, ProcessLookupError, PermissionError)
_KILL_TIMEOUT = 10
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Tree(NamedTuple):
    pid: int
    born: float
    marks: Mapping[str, str]  # variables that its descendants inherit


def born(pid: int) -> float:
    """Return when the process started, as the kernel recorded it. Setting the clock does not change that."""
    # The public create_time() follows the clock: on macOS, only in processes that were running when it was set.
    started: float = psutil.Process(pid)._proc.create_time(monotonic=True)  # type: ignore[attr-defined]
    return round(started, 2)


def find(pid: int, when: float) -> psutil.Process | None:
    """Return the living process with this pid, if it is still the one that was born then."""
    with suppress(*_GONE):
        process = psutil.Process(pid)
        if abs(born(pid) - when) < 0.005 and _alive(process):
            return process
    return None


def has_open(process: psutil.Process, path: Path) -> bool:
    with suppress(*_GONE):
        return any(file.path == str(path.resolve()) for file in process.open_files())
    return False


def is_stopped(pid: int) -> bool:
    with suppress(*_GONE):
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    return False


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def may_have_children() -> bool:
    """Return False if the caller is known to have no child. It costs one system call, and reaps none."""
    if sys.platform != "linux":
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def has_stopped_descendant() -> bool:
    return any(is_stopped(child.pid) for child in descendants())


def freeze_own() -> set[psutil.Process]:
    """Suspend the caller's descendants, and those that they start meanwhile."""
    frozen: set[psutil.Process] = set()
    give_up = time.monotonic() + _KILL_TIMEOUT
    while time.monotonic() < give_up:
        new = set(descendants()) - frozen
        if not new:
            break
        _signal(new, signal.SIGSTOP)
        frozen |= new
    return frozen


def thaw(processes: Iterable[psutil.Process]) -> None:
    _signal(processes, signal.SIGCONT)


def kill(processes: Iterable[psutil.Process]) -> None:
    _signal(processes, signal.SIGKILL)


@cache
def _prctl() -> Callable[..., int]:
    import ctypes

    return ctypes.CDLL(None).prctl


def adopt_orphans() -> None:
    """On Linux, become the parent of any descendant that loses its own, so that none can slip away."""
    if sys.platform == "linux":
        _prctl()(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def bound_memory(megabytes: int | None) -> None:
    """Limit the memory of the caller and all that it starts, and have Linux kill those first when it runs out."""
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    if megabytes:
        with suppress(ValueError, OverflowError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def resume_when_orphaned() -> None:
    """On Linux, carry on when the parent dies. A stopped process that nobody watches would stay for ever."""
    if sys.platform == "linux":
        _prctl()(_PR_SET_PDEATHSIG, signal.SIGCONT, 0, 0, 0)


def resume(pid: int, when: float) -> None:
    if not is_stopped(pid):
        return
    if process := find(pid, when):
        _signal([process], signal.SIGCONT)


def end(trees: Sequence[Tree], grace: float) -> bool:
    """Ask the trees' processes to stop, then kill them. False if one would not die. The caller is spared."""
    return _end(lambda: _members(trees), grace)


def end_own(marks: Mapping[str, str], grace: float) -> bool:
    """End the caller's descendants. After `adopt_orphans`, having no child proves that there are none."""
    collect()
    if not may_have_children():
        return True
    ended = end([Tree(os.getpid(), born(os.getpid()), marks)], grace)
    collect()
    return ended


def end_strays(known: Iterable[int]) -> None:
    """Kill the caller's children other than `known`: orphans that it adopted."""
    spared = set(known)

    def strays() -> set[psutil.Process]:
        return {child for child in psutil.Process().children() if child.pid not in spared and _alive(child)}

    _end(strays, 0)


def collect() -> dict[int, int]:
    """Reap the children that have died, and return their exit codes by pid."""
    codes = {}
    with suppress(ChildProcessError):
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                break
            codes[pid] = os.waitstatus_to_exitcode(status)
    return codes


def child_exits() -> int:
    """Return a descriptor that becomes readable when a child exits."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    return reader


def describe_exit(code: int) -> str:
    return f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"


def _end(members: Callable[[], set[psutil.Process]], grace: float) -> bool:
    found = members()
    if found and grace:
        _signal(found, signal.SIGTERM, signal.SIGCONT)
        _wait_for_exit(found, grace)
        found = {process for process in found if _alive(process)} | members()
    give_up = time.monotonic() + _KILL_TIMEOUT
    while found and time.monotonic() < give_up:
        _signal(found, signal.SIGSTOP)  # so that none forks, or orphans a child, between the look and the kill
        found |= members()
        _signal(found, signal.SIGKILL)
        _wait_for_exit(found, 1)
        found = {process for process in found if _alive(process)} | members()
    return not found


def _members(trees: Sequence[Tree]) -> set[psutil.Process]:
    """Return each supervisor, its descendants, and whatever has its marks or, while it lives, is in its session."""
    leaders = {tree.pid for tree in trees if find(tree.pid, tree.born)}
    marks = [tree.marks.items() for tree in trees]
    found: list[psutil.Process] = []
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with suppress(*_GONE):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if pid in leaders or os.getsid(pid) in leaders or _has_marks(process, marks):
                found.append(process)
    for process in found:
        found.extend(children.pop(process.pid, ()))
    return {process for process in found if process.pid != os.getpid() and _alive(process)}


def _has_marks(process: psutil.Process, marks: Sequence[Iterable[tuple[str, str]]]) -> bool:
    environment = process.environ()
    return any(all(environment.get(name) == value for name, value in one) for one in marks)


def _alive(process: psutil.Process) -> bool:
    with suppress(*_GONE):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _signal(processes: Iterable[psutil.Process], *signals: signal.Signals) -> None:
    for process in processes:
        with suppress(*_GONE):
            for number in signals:
                process.send_signal(number)


def _wait_for_exit(processes: Iterable[psutil.Process], seconds: float) -> None:
    give_up = time.monotonic() + seconds
    while any(map(_alive, processes)) and time.monotonic() < give_up:
        time.sleep(0.004)
