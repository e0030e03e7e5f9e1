"""When to ask about the hosts that a sandboxed outside agent was refused. It has no steps to ask between."""

import time
from contextlib import suppress

from crewboard.board import runs
from crewboard.domain.errors import RunOver, StorageError
from crewboard.services import host_questions
from crewboard.workers.bodies.arguments import BodyArguments

_QUIET_SECONDS = 3


class RefusedHosts:
    def __init__(self, given: BodyArguments, refused: list[str]) -> None:
        self._given = given
        self._refused = refused  # the sandbox's proxy adds to it
        self._seen = 0
        self._seen_at = 0.0

    def ask_once_quiet(self) -> None:
        """Ask when no new host has been refused for a while, so that one question covers several."""
        if len(self._refused) != self._seen:
            self._seen = len(self._refused)
            self._seen_at = time.monotonic()
        elif time.monotonic() - self._seen_at >= _QUIET_SECONDS:
            self.ask()

    def ask(self) -> None:
        """Store the question as the run's verdict, if there is one to ask and no verdict yet."""
        session = self._given.session
        hosts = list(self._refused)
        with suppress(RunOver, StorageError):
            if question := host_questions.about(session, self._given.task, hosts):
                with session.write() as tx:
                    runs.decide(tx, runs.fence(tx, self._given.run.id), question)
            del self._refused[: len(hosts)]
