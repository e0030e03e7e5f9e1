"""The dispatcher's side of the fork servers: one for each kind of worker, each with a process waiting for an order."""

import json
import logging
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from crewboard.domain.errors import CrewboardError
from crewboard.processes import process_trees
from crewboard.processes.environment import common_environment
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.settings import providers
from crewboard.settings.config import Settings
from crewboard.workers import fork_server
from crewboard.workers.launch_message import Order

logger = logging.getLogger(__name__)
_FORK_TIMEOUT = 10
_RESTART_PAUSE = 2


class NotReady(CrewboardError):
    """No worker of this kind can be had just now."""


def kind_of(profile: Profile, model: ModelChoice | None, settings: Settings) -> str:
    """Return the kind of fork server that starts this profile's workers."""
    if sys.platform != "linux" or not settings.fork_workers:
        return fork_server.COLD
    if not model:
        return profile.body
    return model.provider if providers.get(model.provider).own_sdk else fork_server.AGENT


class WorkerExit(NamedTuple):
    code: int | None = None  # None if its fork server did not live to say
    error: str = ""  # what its supervisor died of

    def __str__(self) -> str:
        ending = "" if self.code is None else process_trees.describe_exit(self.code)
        return self.error + ending or "is gone"


class WorkerProcess:
    """A worker process, from before its order until its exit."""

    def __init__(self, line: socket.socket) -> None:
        self.line = line
        self.pid = 0
        self.born = 0.0
        self._exit_report = b""

    @property
    def exit(self) -> WorkerExit:
        """How it ended. Its supervisor may have sent an error, and its fork server then adds a line with the code."""
        error, _, code = self._exit_report.decode(errors="replace").partition("\n")
        return WorkerExit(int(code) if code else None, error)

    def has_data(self, timeout: float = 0) -> bool:
        poll = select.poll()
        poll.register(self.line, select.POLLIN)
        return bool(poll.poll(timeout * 1000))

    def is_ready(self) -> bool:
        """Learn its pid, and say whether it can take an order. False if it never came to life, or has died since."""
        if not self.pid and self.has_data(_FORK_TIMEOUT):
            with suppress(ValueError, OSError):
                pid, born = self.line.recv(4096).split()
                self.pid = int(pid)
                self.born = float(born)
        return bool(self.pid) and not self.has_data()

    def send(self, order: Order) -> None:
        with suppress(OSError):  # it died this instant, which the end of its stream will tell
            self.line.sendall(json.dumps(vars(order)).encode() + b"\n")

    def listen(self) -> bool:
        """Read what there is to read. False at the end of the stream."""
        with suppress(OSError):
            if data := self.line.recv(4096):
                self._exit_report += data
                return True
        return False


class ForkServer:
    """One fork server's process, and the worker that it has ready."""

    def __init__(self, kind: str, postgres: bool) -> None:
        self._control, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", fork_server.__name__, kind, str(theirs.fileno())]
        if postgres:
            command.append("postgres")
        with theirs:
            self._server = subprocess.Popen(
                command,
                env={**common_environment(os.environ), "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._started = time.monotonic()
        self.known_warm = False
        self.spare = self._request_worker()

    def _request_worker(self) -> WorkerProcess:
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return WorkerProcess(ours)

    def look(self) -> None:
        """Learn whether it has warmed up."""
        self.known_warm = self.known_warm or self.spare.has_data()

    @property
    def warming(self) -> bool:
        self.look()
        return not self.known_warm

    @property
    def dead(self) -> bool:
        return self._server.poll() is not None

    @property
    def broken(self) -> bool:
        """Whether it failed by itself, as on a damaged installation, and was not killed."""
        return (self._server.poll() or 0) > 0

    @property
    def replaceable(self) -> bool:
        """Whether it is dead and may be replaced. One that dies as it starts is not started again at once."""
        return self.dead and time.monotonic() - self._started > _RESTART_PAUSE

    def offer(self) -> WorkerProcess:
        """Return the waiting process. It stays on offer until `taken`."""
        for _ in range(2):
            if self.spare.is_ready():
                return self.spare
            self.spare.line.close()
            self.taken()
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(1)  # one that is failing must keep its own exit code
        self._server.kill()
        raise NotReady("The process that starts workers failed, and is being replaced. The gateway's log says why.")

    def taken(self) -> None:
        self.spare = self._request_worker()

    def close(self) -> None:
        self.spare.line.close()
        self._control.close()
        self._server.kill()
        self._server.wait()


class ForkServers:
    """A dispatcher's fork servers, each started when its kind is first wanted."""

    def __init__(self, *, postgres: bool) -> None:
        self.by_kind: dict[str, ForkServer] = {}
        self.awaited = False  # whether a task has been passed over because its server was not ready
        self._postgres = postgres

    @property
    def warming(self) -> bool:
        return any(server.warming for server in self.by_kind.values())

    def coming(self) -> list[ForkServer]:
        """Return the servers that were warming when last asked. A spare's line can be read once its server is warm."""
        return [server for server in self.by_kind.values() if not server.known_warm]

    def start(self, kind: str) -> ForkServer:
        """Return the server of this kind, starting or replacing it if need be."""
        if kind in self.by_kind and self.by_kind[kind].replaceable:
            logger.warning("The fork server for %s workers died, and is being replaced.", kind)
            self.by_kind.pop(kind).close()
        if kind not in self.by_kind:
            self.by_kind[kind] = ForkServer(kind, self._postgres)
        return self.by_kind[kind]

    def close(self) -> None:
        for server in self.by_kind.values():
            server.close()
