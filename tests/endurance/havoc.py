"""The faults. Every process that gets a signal is found by descent from this one."""

import os
import re
import signal
import subprocess
import threading
from collections import Counter
from contextlib import suppress

import psutil

from crewboard import Board
from crewboard.domain.errors import CrewboardError
from tests.support.model import call, error, raw, raw_call, say

BAD_REPLIES = {
    "model: HTTP 500": error(500, "The server had an error."),
    "model: HTTP 429": error(429, "Slow down.", {"Retry-After": "1"}),
    "model: broken JSON": raw(b'{"choices": [{"mess'),
    "model: no choices": raw(b'{"choices": []}'),
    "model: broken arguments": raw_call("kanban_complete", '{"summary": '),
    "model: unknown tool": call("no_such_tool"),
    "model: empty reply": say(""),
}
HANG = "model: hang"
MODEL_FAULTS = [*BAD_REPLIES, HANG]
PROCESS_FAULTS = ["kill worker", "kill program", "stop worker", "stop program", "kill fork server", "kill gateway"]


class Havoc:
    def __init__(self, kanban, journal, command, chance):
        self._kanban, self._journal, self._command, self._chance = kanban, journal, command, chance
        self._replies, self._latest, self._read = [], {}, 0
        self.over, self.done = threading.Event(), Counter()
        self.start_gateway()

    def start_gateway(self):
        self.gateway = self._kanban.start("gateway", "run", stderr=subprocess.DEVNULL)

    def answer(self, request):
        """The model: it has the card's work done in the terminal, and reports what that printed."""
        with suppress(IndexError):
            fault = self._replies.pop(0)
            self.done[fault] += 1
            if fault == HANG:  # until the run's time limit ends it
                self.over.wait()
            return BAD_REPLIES.get(fault, say(""))
        if worked := re.match(r"(work of run \d+)\n\[Exit 0]", "".join(request.results)):
            return call("kanban_complete", summary=worked[1])
        return call("terminal", command=self._command)

    def strike(self, fault):
        """False if there is nothing to strike just now."""
        if fault in MODEL_FAULTS:
            self._replies.append(fault)
            return True
        action, target = fault.split(" ", 1)
        try:
            victim = self._chance.choice(self._candidates(target))
            victim.send_signal(signal.SIGKILL if action == "kill" else signal.SIGSTOP)
        except (IndexError, psutil.NoSuchProcess):
            return False
        if target == "gateway":
            self.gateway.wait()
            self.start_gateway()
        self.done[fault] += 1
        return True

    def _candidates(self, target):
        found = {"worker": [], "program": [], "fork server": []}
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                words = process.cmdline()
                if "crewboard.workers.forkserver" in words:  # a worker is a fork, and has the same command line
                    found["fork server" if process.ppid() == self.gateway.pid else "worker"].append(process)
                elif "-IS" in words:
                    found["program"].append(process)
        found["gateway"] = [psutil.Process(self.gateway.pid)] if found["program"] else []
        return found[target]

    def bury(self):
        """Reap the orphans that this process has adopted."""
        for child in psutil.Process().children():
            if child.pid != self.gateway.pid:
                os.waitpid(child.pid, os.WNOHANG)

    def complete_late(self):
        """As a process that outlived its run would: complete the card as each run that another has followed."""
        with self._journal.open("rb") as journal:
            journal.seek(self._read)
            lines = [line for line in journal if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        for word, card, run in (line.decode().split() for line in lines):
            if word != "start":
                continue
            before, self._latest[card] = self._latest.get(card, run), run
            if before != run:
                self.done["late completion"] += 1
                with suppress(CrewboardError), Board(run_id=int(before)) as late, self._journal.open("a") as journal:
                    late.complete(summary=f"late work of run {before}")
                    journal.write(f"acknowledged {card} {before}\n")
