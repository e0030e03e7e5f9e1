"""The warm, single-threaded process that workers are forked from. It opens no database and holds no secret.

The dispatcher sends it one end of a socket pair for each worker. It keeps that end open until the worker and its
orphans are gone, so the dispatcher learns of an exit from the end of the stream.
"""

import gc
import os
import selectors
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

from crewboard.board.connection import preload
from crewboard.domain import lazy_dataclasses
from crewboard.processes import common_pages, process_trees
from crewboard.workers import supervisor

COLD = "cold"  # each worker is a new interpreter, where fork without exec is unsafe
PROGRAMS = ("command", "acp")  # the bodies that run a program of the user's
AGENT = "agent"  # any other kind is the name of a provider whose SDK is loaded beside the usual ones


def _warm(kind: str, postgres: bool) -> None:
    process_trees.adopt_orphans()
    process_trees.born(os.getpid())
    for module in ("tomllib", "dotenv.parser"):
        import_module(module)
    preload(postgres=postgres)  # early: a driver registers with an ABC, which discards what `isinstance` has cached
    if kind in PROGRAMS:
        import_module(f"crewboard.workers.bodies.{kind}")
    elif kind != COLD:
        import_module("crewboard.workers.bodies.agent")
        named = [] if kind == AGENT else [kind]
        import_module("crewboard.agent.warmup").warm(*named)
    if kind != COLD:
        import_module("crewboard.workers.warmup").work_one_task(as_agent=kind not in PROGRAMS)
        lazy_dataclasses.finish_all()


def main(kind: str, control: socket.socket, postgres: bool) -> None:
    gc.disable()
    _warm(kind, postgres)
    common_pages.share()
    # Garbage is frozen with the rest. Freeing it would leave gaps in many shared pages, for each worker to fill.
    gc.freeze()  # or the collector in each worker would write to, and so copy, every shared page
    gc.enable()
    lines: dict[int, socket.socket] = {}
    exits = process_trees.child_exits()
    with selectors.PollSelector() as selector:
        selector.register(control, selectors.EVENT_READ)
        selector.register(exits, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select():
                if key.fd == exits:
                    os.read(exits, 4096)
                    _report_exits(lines)
                    continue
                _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
                if not descriptors:  # the dispatcher is gone; its workers carry on
                    return
                line = socket.socket(fileno=descriptors[0])
                try:
                    lines[_fork(kind, line, [control, *lines.values()])] = line
                except OSError:  # the machine is out of processes or memory; the dispatcher asks again later
                    line.close()


def _fork(kind: str, line: socket.socket, others: list[socket.socket]) -> int:
    if pid := os.fork():
        return pid
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for other in others:
            other.close()
        os.dup2(1, 2)  # a worker outlives the gateway, and must not hold its terminal or pipes
        line.set_inheritable(kind == COLD)
        if kind == COLD:
            os.execv(sys.executable, [sys.executable, "-P", "-m", supervisor.__name__, str(line.fileno())])
        supervisor.serve(line)
    finally:
        os._exit(1)


def _report_exits(lines: dict[int, socket.socket]) -> None:
    """Collect the workers that have exited, and send the dispatcher each one's exit code."""
    dead = [(lines.pop(pid), code) for pid, code in process_trees.collect().items() if pid in lines]
    if any(code for _, code in dead):  # a supervisor that exits cleanly leaves no orphan
        process_trees.end_strays(lines)
    for line, code in dead:
        with line, suppress(OSError):
            line.sendall(f"\n{code}".encode())


if __name__ == "__main__":
    main(sys.argv[1], socket.socket(fileno=int(sys.argv[2])), "postgres" in sys.argv)
    os._exit(0)
