"""The faults. Every process that gets a signal is found by descent from this one."""

import os
import re
import signal
import subprocess
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import psutil

from crewboard import Board
from crewboard.domain.errors import CrewboardError
from crewboard.processes.locks import GATEWAY, HomeLock
from tests.support.model import call, cut_off, error, garbled, raw, raw_call, say

LONG = say("many words " * 300)
WITHOUT_USAGE = {
    "model: broken JSON": raw(b'{"choices": [{"mess'),
    "model: no choices": raw(b'{"choices": []}'),
    "model: cut off": cut_off(LONG),
}
BAD_REPLIES = {
    **WITHOUT_USAGE,
    "model: HTTP 500": error(500, "The server had an error."),
    "model: HTTP 429": error(429, "Slow down.", {"Retry-After": "1"}),
    "model: garbled": garbled(LONG),
    "model: ends in an error": replace(LONG, finish="error"),
    "model: broken arguments": raw_call("kanban_complete", '{"summary": '),
    "model: unknown tool": call("no_such_tool"),
    "model: empty reply": say(""),
}
MOST_IN_A_ROW = 3
HANG = "model: hang"
MODEL_FAULTS = [*BAD_REPLIES, HANG]
PROCESS_FAULTS = ["kill worker", "kill program", "stop worker", "stop program", "kill fork server", "kill gateway"]
MID_FINISH = "restart while a worktree is finished"
RESTARTS = ["restart by SIGTERM", "restart by gateway stop", MID_FINISH]
LANDER_FAULTS = ["kill lander", "stop lander", "kill pushing lander", "stop pushing lander"]
OUTSIDE_PUSH = "outside push"


class Havoc:
    def __init__(self, made, journal, command, chance, project):
        self._project = project
        self._kanban = made.kanban
        self._board = made.board
        self._journal = journal
        self._command = command
        self._chance = chance
        self._replies = []  # faults that the next requests meet
        self._in_a_row = 0
        self._choosing = threading.Lock()
        self._restarts_due = 0  # each waits for a worktree card's verdict
        self._for_landers = []  # faults that wait for a lander
        self._latest = {}  # each card's latest run
        self._read = 0  # bytes of the journal
        self.over = threading.Event()
        self.done = Counter()
        self.unreported = Counter()  # replies without usage, by card
        self.start_gateway()

    def start_gateway(self):
        self.gateway = self._kanban.start("gateway", "run", stderr=subprocess.DEVNULL)

    def answer(self, request):
        """The model: it has the card's work done in the terminal, and reports what that printed."""
        if fault := self._next_model_fault():
            self.done[fault] += 1
            if fault in WITHOUT_USAGE:
                self.unreported[request.task_id] += 1
            if fault == HANG:  # until the run's time limit ends it
                self.over.wait()
            return BAD_REPLIES.get(fault, say(""))
        if "kanban_approve" in request.tools:
            return self._review(request)
        if worked := re.match(r"(work of run \d+)\n\[Exit 0]", "".join(request.results)):
            return call("kanban_complete", summary=worked[1])
        return replace(call("terminal", command=self._command), thinking=500)

    def _next_model_fault(self):
        """Faults pile up while the provider is paused. All in a row, they would be one outage of many minutes."""
        with self._choosing:
            if not self._replies or self._in_a_row == MOST_IN_A_ROW:
                self._in_a_row = 0
                return None
            self._in_a_row += 1
            return self._replies.pop(0)

    def _review(self, request):
        if self._chance.random() < 0.25:
            return call("kanban_request_changes", feedback="Once more.")
        with self._board.read() as tx:
            card = tx.value("SELECT review_of FROM tasks WHERE id = ?", request.task_id)
        with self._journal.open("a") as journal:
            journal.write(f"approved {card} 0\n")
        return call("kanban_approve")

    def strike(self, fault):
        """False if there is nothing to strike just now."""
        if fault in MODEL_FAULTS:
            self._replies.append(fault)
            return True
        if fault == MID_FINISH:
            self._restarts_due += 1
            return True
        if fault in LANDER_FAULTS:
            self._for_landers.append(fault)
            return True
        if fault == OUTSIDE_PUSH:
            has_pushed = self._project.push_from_outside()
            self.done[fault] += has_pushed
            return has_pushed
        if fault in RESTARTS:
            return bool(self._candidates("gateway")) and self._restart(fault)
        return self._signal(fault)

    def strike_lander(self):
        """Strike with the first fault that waits for a lander, if there is one to strike."""
        if self._for_landers and self._signal(self._for_landers[0]):
            self._for_landers.pop(0)

    def _signal(self, fault):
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

    def restart_mid_finish(self):
        """If such a restart is due, make it while a worktree card has its verdict and is not yet closed."""
        if not self._restarts_due:
            return
        sql = """SELECT 1 FROM runs JOIN tasks ON tasks.id = task_id
                 WHERE ended_at IS NULL AND verdict IS NOT NULL AND workspace_kind = 'worktree'"""
        with self._board.read() as tx:
            finishing = tx.rows(sql)
        if finishing and self._restart(MID_FINISH):
            self._restarts_due -= 1

    def _restart(self, fault):
        """Stop the gateway in good order, and start another. False if it is still starting."""
        holder = HomeLock(self._board.home, GATEWAY).holder() or {}
        if holder.get("pid") != self.gateway.pid or not holder.get("ready"):
            return False
        if fault == "restart by gateway stop":
            self._kanban("gateway", "stop")
        else:
            self.gateway.terminate()
        self.gateway.wait(timeout=60)
        self.start_gateway()
        self.done[fault] += 1
        return True

    def _candidates(self, target):
        found = {"worker": [], "program": [], "fork server": [], "lander": [], "pushing lander": []}
        with self._board.read() as tx:
            supervisors = tx.column("SELECT worker_pid FROM runs WHERE ended_at IS NULL")
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                words = process.cmdline()
                if "crewboard.landing" in words and (programs := process.children()):
                    found["lander"].append(process)
                    if any("push" in program.cmdline() for program in programs):
                        found["pushing lander"].append(process)
                if process.ppid() == os.getpid() and "-IS" not in words and process.pid not in supervisors:
                    continue  # an orphan with no run is about to exit, and nothing would be left to continue it
                if "crewboard.workers.fork_server" in words:  # a worker is a fork, and has the same command line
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
