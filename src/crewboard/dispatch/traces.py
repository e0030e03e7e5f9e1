"""Keeping a trace sender running while tracing is on. It is a process, so no collector can hold up the dispatcher."""

import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from crewboard.settings.config import trace_endpoint
from crewboard.settings.home import Home

_RESTART_SECONDS = 60
_LAST_ROUND_SECONDS = 3


class TraceSender:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._variables: Mapping[str, str] = {}
        self._started_at = 0.0

    def tend(self, variables: Mapping[str, str]) -> None:
        """Start the sender, or replace one that has died or whose variables have changed."""
        if self._process:
            has_died = self._process.poll() is not None and time.monotonic() - self._started_at > _RESTART_SECONDS
            if variables == self._variables and not has_died:
                return
            self.close(wait=0)
        if not trace_endpoint(variables):
            return
        self._variables = variables
        self._started_at = time.monotonic()
        command = [sys.executable, "-P", "-m", "crewboard.dispatch.trace_sender", str(self._home.path)]
        with self._home.gateway_log.open("ab") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=variables, cwd="/", start_new_session=True
            )

    def close(self, wait: float = _LAST_ROUND_SECONDS) -> None:
        """Have it make its last round. One that takes longer than `wait` finishes by itself."""
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=wait)
        self._process = None
