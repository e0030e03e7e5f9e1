"""The real `kanban` command, as a user runs it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

KANBAN = str(Path(sys.executable).with_name("kanban"))


def until(condition, what="the condition", timeout=30):
    """Wait for `condition()` to be true, and return its value."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


class Kanban:
    def __init__(self, program=KANBAN):
        self._program = program
        self._started = []

    def run(self, *arguments, stdin="", env=None, cwd=None):
        return subprocess.run(
            [self._program, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=100,
            check=False,
        )

    def __call__(self, *arguments, **options):
        """The output of a command that must succeed."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def refused(self, *arguments, code=1, **options):
        """The error text of a command that must fail."""
        done = self.run(*arguments, **options)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def start(self, *arguments, env=None, **options):
        """Run a command in the background until the test ends."""
        command = [self._program, *map(str, arguments)]
        process = subprocess.Popen(command, env={**os.environ, **(env or {})}, **options)
        self._started.append(process)
        return process

    def gateway(self, *arguments, **options):
        """Start a gateway, and return its process when it is ready to dispatch."""
        from crewboard.processes.locks import GATEWAY, HomeLock
        from crewboard.settings.home import Home

        process = self.start("gateway", "run", *arguments, **options)
        home = Home((options.get("env") or {}).get("KANBAN_HOME"))

        def ready():
            assert process.poll() is None, "the gateway exited"
            notice = HomeLock(home, GATEWAY).holder() or {}
            return notice.get("pid") == process.pid and notice.get("ready")

        until(ready, "the gateway", 60)
        return process

    def close(self):
        for process in self._started:
            process.terminate()
        for process in self._started:
            try:
                process.communicate(timeout=20)
            finally:
                process.kill()
