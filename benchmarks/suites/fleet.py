"""PostgreSQL and several hosts. Every host, and the server, runs on this one machine."""

import multiprocessing
import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise

from benchmarks.rig import Figure, gateway, rig
from crewboard import Board
from tests.support.postgres import Postgres

CHAIN, CYCLES, SLOTS, SECONDS = 30, 400, 4, 2


def measure():
    server = Postgres()
    try:
        server.execute("ALTER SYSTEM SET fsync = on")
        server.execute("SELECT pg_reload_conf()")
        with fleet(server) as made:
            yield hand_off(made)
        for boards in (1, 4):
            with fleet(server) as made:
                yield Figure(
                    f"Create, claim, complete: 4 processes on {boards} board(s)", cycles(made, boards), "cards/s"
                )
        rates = []
        for hosts in (1, 2, 3):
            with fleet(server) as made:
                rates.append(throughput(made, hosts))
            yield Figure(f"{SECONDS} s cards on {hosts} host(s) of {SLOTS} slots", rates[-1], "cards/s")
        yield Figure("Three hosts against one", rates[2] / rates[0], "times", over=2.7)
    finally:
        server.close()


@contextmanager
def fleet(server):
    server.execute(f"CREATE DATABASE {(name := f'bench_{os.urandom(4).hex()}')}")
    with (
        tempfile.TemporaryDirectory() as shared,
        rig(KANBAN_DATABASE_URL=server.url(name), KANBAN_FILES_URL=shared) as made,
    ):
        yield made


def hand_off(made):
    gateway(made.kanban)
    board, chain = made.board, []
    with board.write():
        for number in range(CHAIN):
            chain.append(board.create(f"step {number}", assignee="worker", parents=chain[-1:]).id)
    board.wait(chain[-1], timeout=60)
    gaps = [later.monotonic - earlier.monotonic for earlier, later in pairwise(made.model.requests)]
    return Figure("Hand-off on PostgreSQL", statistics.median(gaps) * 1000, "ms")


def work(name):
    with Board(name) as board:
        board.stats()
        start = time.monotonic()
        for _ in range(CYCLES):
            board.complete(board.claim(board.create("a card").id).id, summary="done")
        return start, time.monotonic()


def cycles(made, boards):
    names = [made.board.boards_create(f"b{number}").slug for number in range(boards)]
    with multiprocessing.get_context("spawn").Pool(4) as pool:
        starts, ends = zip(*pool.map(work, names * (4 // boards), chunksize=1), strict=True)
    return 4 * CYCLES / (max(ends) - min(starts))


def throughput(made, hosts):
    for number in range(hosts):
        home = made.board.home.path / f"host-{number}"
        with Board(home=home) as host:
            host.profiles_create("slow", command=f"sleep {SECONDS}")
        gateway(made.kanban, "--max-workers", SLOTS, env={"KANBAN_HOME": str(home)})
    with made.board.write():
        cards = [made.board.create("a card", assignee="slow").id for _ in range(SLOTS * hosts * 6)]
    start = time.monotonic()
    made.board.wait(cards, timeout=120)
    return len(cards) / (time.monotonic() - start)
