"""The command's processes: the only ones that it may signal or adjust, and those that end with it."""

import errno
import os
import signal
from contextlib import suppress
from pathlib import Path

from crewboard.processes.sandbox.warden import kernel
from crewboard.processes.sandbox.warden.calls import Answer, Call, Handler, signed


def end() -> None:
    """Kill the warden's descendants. It adopts each orphan, so having no child proves that none is left."""
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)
            children = [pid for pid in _pids() if _parent(pid) == os.getpid()]
            for child in children:
                with suppress(ProcessLookupError):
                    os.killpg(child, signal.SIGKILL)
                os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)


def _pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _status(pid: int) -> list[bytes]:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return [b"", b"0", b"0"]


def _parent(pid: int) -> int:
    return int(_status(pid)[1])


def _is_member(pid: int) -> bool:
    while pid := _parent(pid):
        if pid == os.getpid():
            return True
    return False


def _aim(call: Call, target: int, *_: int) -> Answer:
    """Pass a call that names the caller (0), one of the command's processes, or (negative) one of their groups."""
    pid = signed(target)
    named = [one for one in _pids() if int(_status(one)[2]) == -pid] if pid < -1 else [pid]
    # A group lies within a session, and the command has its own. So one member vouches for the rest.
    if pid and not any(map(_is_member, named)):
        raise kernel.error(errno.ESRCH)
    return Answer.PASS


def _aim_at_one(process_kind: int) -> Handler:
    def handler(call: Call, kind: int, target: int, *_: int) -> Answer:
        if signed(kind) != process_kind:
            raise kernel.error(errno.EPERM)
        return _aim(call, target)

    return handler


_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_SETTINGS = ("prlimit64", "sched_setparam", "sched_setscheduler", "sched_setaffinity", "sched_setattr")
HANDLERS: dict[str, Handler] = {
    **dict.fromkeys((*_SIGNALS, *_SETTINGS), _aim),
    "setpriority": _aim_at_one(0),
    "ioprio_set": _aim_at_one(1),
    "fcntl": lambda call, _file, _command, owner, *_: _aim(call, owner),
}
