"""The faults. Every process that gets a signal is found by descent from this one."""

import re
import signal
import subprocess
import threading
from collections import Counter
from contextlib import suppress

import psutil

from crewboard import Board
from crewboard.domain.errors import RunOver
from tests.endurance import audit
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
        self._replies, self._replayed = [], set()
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

    def complete_late(self):
        """As a process that outlived its run would: complete the card as each run that another has followed."""
        for card, life in audit.lives(self._journal).items():
            for run in sorted({int(line.run) for line in life})[:-1]:
                if run not in self._replayed:
                    self._replayed.add(run)
                    self.done["late completion"] += 1
                    with suppress(RunOver), Board(run_id=run) as late, self._journal.open("a") as journal:
                        late.complete(summary=f"late work of run {run}")
                        journal.write(f"acknowledged {card} {run}\n")
