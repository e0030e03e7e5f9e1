"""The dispatcher's side of the fork servers: one for each kind of worker, each with a process waiting for an order."""

import json
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict

from crewboard.domain.errors import CrewboardError
from crewboard.processes.environment import common_environment
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.settings import providers
from crewboard.settings.config import Settings
from crewboard.workers import fork_server
from crewboard.workers.orders import Order

_FORK_TIMEOUT = 10
_RESTART_PAUSE = 2


class NotReady(CrewboardError):
    """No worker of this kind can be had just now."""


def kind_of(role: Profile, model: ModelChoice | None, settings: Settings) -> str:
    if sys.platform != "linux" or not settings.fork_workers:
        return fork_server.COLD
    if not model:
        return role.body
    return model.provider if providers.get(model.provider).own_sdk else fork_server.AGENT


class WorkerProcess:
    """A worker process, from before its order until its exit."""

    def __init__(self, line: socket.socket) -> None:
        self.line = line
        self.pid, self.born = 0, 0.0
        self.last_words = b""

    def has_spoken(self, timeout: float = 0) -> bool:
        poll = select.poll()
        poll.register(self.line, select.POLLIN)
        return bool(poll.poll(timeout * 1000))

    def greet(self) -> bool:
        """Learn its pid. False if it never came to life, or has died since."""
        if not self.pid and self.has_spoken(_FORK_TIMEOUT):
            with suppress(ValueError, OSError):
                pid, born = self.line.recv(4096).split()
                self.pid, self.born = int(pid), float(born)
        return bool(self.pid) and not self.has_spoken()

    def send(self, order: Order) -> None:
        with suppress(OSError):  # it died this instant, which the end of its stream will tell
            self.line.sendall(json.dumps(asdict(order)).encode() + b"\n")

    def listen(self) -> bool:
        """Read what there is to read. False at the end of the stream."""
        with suppress(OSError):
            if words := self.line.recv(4096):
                self.last_words += words
                return True
        return False


class ForkServer:
    def __init__(self, kind: str, postgres: bool) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            self._server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    fork_server.__name__,
                    kind,
                    str(theirs.fileno()),
                    *["postgres"] * postgres,
                ],
                env={**common_environment(os.environ), "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._started = time.monotonic()
        self._warm = False
        self.spare = self._order()

    def _order(self) -> WorkerProcess:
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return WorkerProcess(ours)

    @property
    def warming(self) -> bool:
        self._warm = self._warm or self.spare.has_spoken()
        return not self._warm

    @property
    def dead(self) -> bool:
        return self._server.poll() is not None

    @property
    def broken(self) -> bool:
        """It failed by itself, as on a damaged installation, and was not killed."""
        return (self._server.poll() or 0) > 0

    @property
    def replaceable(self) -> bool:
        """A server that dies as it starts is not started again at once."""
        return self.dead and time.monotonic() - self._started > _RESTART_PAUSE

    def offer(self) -> WorkerProcess:
        """The waiting process. It stays on offer until `taken`."""
        for _ in range(2):
            if self.spare.greet():
                return self.spare
            self.spare.line.close()
            self.taken()
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(1)  # one that is failing must keep its own exit code
        self._server.kill()
        raise NotReady("The process that starts workers failed, and is being replaced. The gateway's log says why.")

    def taken(self) -> None:
        self.spare = self._order()

    def close(self) -> None:
        self.spare.line.close()
        self._control.close()
        self._server.kill()
        self._server.wait()
