"""A throw-away home, and the `kanban` command that works in it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evals.job import Failed

KANBAN = [sys.executable, "-m", "crewboard"]


class Kanban:
    """Runs commands in the home `place/home`. Settings and keys are variables, so that no file holds a key."""

    def __init__(self, place: Path, variables: Mapping[str, str]) -> None:
        self.place = place
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("KANBAN_")}
        self._environment = {**inherited, **variables, "KANBAN_HOME": str(place / "home")}

    def __call__(self, *arguments: str) -> Any:
        """Run a command, and return what it prints with --json."""
        process = self._start(*arguments)
        output, errors = process.communicate()
        if process.returncode:
            raise Failed(_error_message(errors or output))
        return json.loads(output)

    def finish(self, task_id: str, seconds: float | None) -> dict[str, Any] | None:
        """Work a card until nothing more can run. Return its result, or None if it is not done."""
        process = self._start("run", "--resume", task_id)
        try:
            output, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)  # it stops its workers
            process.communicate()
            return None
        return None if process.returncode else json.loads(output)

    def folder_with(self, files: Mapping[str, bytes]) -> Path:
        """Make the folder `place/folder`, with these files in it."""
        folder = self.place / "folder"
        folder.mkdir()
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return folder

    def _start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*KANBAN, *arguments, "--json"],
            env=self._environment,
            cwd=self.place,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def _error_message(printed: str) -> str:
    try:
        return json.loads(printed)["error"]["message"]
    except ValueError:  # a crash prints no JSON
        return printed.strip()


def python_passes(files: Mapping[str, bytes], program: str) -> bool:
    """Say whether a program exits 0 beside these files. A model wrote them, so it runs as a card's sandboxed check."""
    with tempfile.TemporaryDirectory() as place:
        kanban = Kanban(Path(place), {"KANBAN_FORK_WORKERS": "false"})
        folder = kanban.folder_with({**files, "grader.py": program.encode()})
        kanban("profiles", "create", "idle", "--command", "true")
        options = ["--workspace", f"dir:{folder}", "--verify", "python3 grader.py", "--max-retries", "1"]
        task = kanban("create", "Grade", "--assignee", "idle", *options)
        return kanban.finish(task["id"], 60) is not None
