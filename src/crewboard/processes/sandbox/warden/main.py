"""Starting a command under Landlock, and attending it until it ends.

The first process only waits. However it dies, the warden, its child in another session, then ends the command.
"""

import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from crewboard.processes.sandbox.warden import attributes, family, kernel, ruleset, seccomp, sockets, writes
from crewboard.processes.sandbox.warden.calls import Call, Handler
from crewboard.processes.sandbox.warden.plan import Plan

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PIDFD_OPEN = 434  # one number on every architecture. conda's Python has no `os.pidfd_open`
_NOT_STARTED = 126


def main(plan_file: str, *program: str) -> NoReturn:
    plan = Plan(**json.loads(Path(plan_file).read_bytes()))
    kernel.drop_privileges()
    kernel.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != plan.parent:
        os._exit(_NOT_STARTED)
    first = kernel.call(_PIDFD_OPEN, os.getpid(), 0)
    warden = _fork(lambda: _attend(plan, program, first))
    os._exit(_exit_code(os.waitpid(warden, 0)[1]))


def _fork(work: Callable[[], int]) -> int:
    """Do the work in a new process and session, and return its pid."""
    if pid := os.fork():
        return pid
    code = _NOT_STARTED
    try:
        os.setsid()
        code = work()
    except Exception as error:  # noqa: BLE001 - the edge of a process
        print(f"The sandbox could not run the command: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(code)


def _attend(plan: Plan, program: tuple[str, ...], first: int) -> int:
    kernel.prctl(_PR_SET_CHILD_SUBREAPER, 1)
    handlers = attributes.HANDLERS | writes.HANDLERS | family.HANDLERS | ({} if plan.network else sockets.HANDLERS)
    ours, theirs = socket.socketpair()
    command = _fork(lambda: _execute(plan, program, list(handlers), theirs))
    theirs.close()
    os.umask(0)
    try:
        listeners = socket.recv_fds(ours, 1, 1)[1]
        return _serve(plan, handlers, listeners[0], command, first) if listeners else _NOT_STARTED
    finally:
        family.end()


def _execute(plan: Plan, program: tuple[str, ...], asked: list[str], warden: socket.socket) -> NoReturn:
    variables = Path("/proc/self/environ").read_bytes().split(b"\0")  # Python has added to os.environ
    environment = dict(one.split(b"=", 1) for one in variables if one)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    kernel.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    ruleset.Ruleset(plan).enforce()
    listener = seccomp.install(asked, plan.network, socket_files=plan.version >= ruleset.SOCKETS_VERSION)
    socket.send_fds(warden, [b"."], [listener])
    os.close(listener)
    os.execvpe(program[0], program, environment)


def _serve(plan: Plan, handlers: dict[str, Handler], listener: int, command: int, first: int) -> int:
    """Answer the command's calls until it ends or the first process does. Return its exit code."""
    names = {number: name for name, number in seccomp.numbers().items()}
    exits, alarm = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    watch = select.poll()
    for descriptor in (listener, exits, first):
        watch.register(descriptor, select.POLLIN)
    while True:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                return _exit_code(ended[1])
        ready = dict(watch.poll())
        if first in ready:
            return 128 + signal.SIGKILL
        if exits in ready:
            os.read(exits, 4096)
        if ready.get(listener, 0) & select.POLLIN:
            with suppress(FileNotFoundError, InterruptedError):  # the caller has gone
                call = Call(listener, plan)
                # Connecting, or opening a named pipe, can wait for another call.
                threading.Thread(target=call.answer, args=[handlers[names[call.number]]], daemon=True).start()


def _exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code
