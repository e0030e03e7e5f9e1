"""Two workflow libraries as sides. Each runs its steps in threads of one process, `engine_driver.py`."""

import json
import subprocess

from benchmarks.peer.sides import HERE, SLOTS, Peer


class Engine(Peer):
    def warm_up(self):
        command = (self.python, "-P", HERE / "engine_driver.py", self.name, self.model.url, str(SLOTS))
        self.process = self.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=None)
        self.release([2, 1])
        return self

    def release(self, widths):
        print(json.dumps(widths), file=self.process.stdin, flush=True)
        released, cards, self.stored = json.loads(self.process.stdout.readline())
        return released, cards

    def settle(self):
        """The driver answers only when the graph has ended."""

    def done(self):
        return set(self.stored)


class DBOS(Engine):
    """A queue on SQLite in WAL mode that polls every 10 ms, not its default 1 s, and is not woken by hand. A step is a
    thread that makes one bare request, with no agent and no isolation. In a chain each step enqueues the next; a fan
    is enqueued beforehand, and a parent workflow waits for it. The release raises the queue's concurrency from 0."""

    name, package = "DBOS", "dbos"


class LangGraph(Engine):
    """A compiled graph with the SQLite checkpointer and `durability="sync"`. A step is a thread that makes one bare
    request, with no agent and no isolation. There is no queue, and after a crash a caller must resume the graph. The
    release is the call of `invoke`."""

    name, package = "LangGraph", "langgraph"
