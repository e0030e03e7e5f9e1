"""Carrying out a program's `kanban` commands in its supervisor. `processes/kanban_client.py` sends them."""

import io
import marshal
import os
import signal
import socket
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls import command_line
from crewboard.calls.parser import Call, parse
from crewboard.domain.errors import CrewboardError
from crewboard.processes.kanban_client import LINE, TAKEN

_LARGEST_REQUEST = 1 << 18
_REPLY_SECONDS = 5  # for a program that was stopped as it waited
_SET_BY_SHELLS = {"PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE"}  # the last is Python's


class CommandCalls:
    """A socket with no name, which only the program and its descendants can write to."""

    def __init__(self, session: Session, environment: Mapping[str, str]) -> None:
        self._session = session.through(Surface.TERMINAL)
        self.ours, self.theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        descriptor = self.theirs.fileno()
        self.environment = {**environment, LINE: f"{descriptor}:{os.fstat(descriptor).st_ino}"}
        self._on_sigterm = signal.signal(signal.SIGTERM, self._close_and_quit)

    def _close_and_quit(self, *_: object) -> None:
        self.close()
        signal.raise_signal(signal.SIGTERM)

    def close(self) -> None:
        """Take no more commands. A program that sends one as it is being ended then runs it by itself."""
        signal.signal(signal.SIGTERM, self._on_sigterm)
        self.ours.close()
        self.theirs.close()

    def answer(self) -> None:
        """Read one command. Carry it out and reply, or leave it to the sender by replying nothing."""
        request, descriptors, flags, _ = socket.recv_fds(self.ours, _LARGEST_REQUEST, 1)
        if not descriptors:
            return
        with socket.socket(fileno=descriptors[0]) as sender, suppress(OSError):
            if flags & socket.MSG_TRUNC:
                return
            words, folder, variables = marshal.loads(request)
            call = _quick_call(words) if self._is_as_started(folder, variables) else None
            if call:
                sender.settimeout(_REPLY_SECONDS)
                sender.sendall(TAKEN)
                sender.sendall(marshal.dumps(_printed(self._session, words, call)))

    def _is_as_started(self, folder: str, variables: Mapping[str, str]) -> bool:
        """Return whether a command would mean the same here: its sender has changed no folder or variable."""
        changed = {name for name, _ in variables.items() ^ self.environment.items()}
        return folder == os.getcwd() and changed <= _SET_BY_SHELLS


def _quick_call(words: list[str]) -> Call | None:
    """Return the call if an agent could make it as a tool, which never waits, and it reads no standard input."""
    with suppress(CrewboardError):
        call = parse(words, own_task=os.environ["KANBAN_TASK"], at_terminal=True)
        if isinstance(call, Call) and call.verb.tool and not call.board and "-" not in call.arguments.values():
            return call
    return None


def _printed(session: Session, words: list[str], call: Call) -> tuple[int, bytes, bytes]:
    """Carry out a call as the `kanban` program would. Return its exit code, its output and its errors."""
    output = io.StringIO()
    errors = io.StringIO()
    with redirect_stdout(output), redirect_stderr(errors):
        code = command_line.exit_code(words, partial(command_line.carry_out, session, call))
    return code, output.getvalue().encode(errors="replace"), errors.getvalue().encode(errors="replace")
