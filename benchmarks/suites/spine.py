"""The board's own overhead, with a model that answers at once."""

import statistics
import threading
from itertools import pairwise

import psutil

from benchmarks.rig import Figure, command_ms, fill, gateway, rig
from tests.support.model import complete_at_once

CHAIN, WAITING = 30, 20


def measure():
    with rig() as made:
        gateway(made.kanban, "--max-workers", WAITING)
        yield from hand_off(made)
        yield from waiting_workers(made)
    for size in (0, 100_000):
        with rig() as made:
            fill(made.board, size)
            card = made.board.create("a card")
            yield Figure(f"kanban create, on {size:,} cards", command_ms("create", "a card"), "ms", under=100)
            yield Figure(f"kanban show, on {size:,} cards", command_ms("show", card.id), "ms", under=100)


def hand_off(made):
    board, chain = made.board, []
    board.pause()
    for number in range(CHAIN):
        chain.append(board.create(f"step {number}", assignee="worker", parents=chain[-1:]).id)
    board.resume()
    board.wait(chain[-1], timeout=60)
    gaps = [later.monotonic - earlier.monotonic for earlier, later in pairwise(made.model.requests)]
    yield Figure("Hand-off: a parent's request to its child's", statistics.median(gaps) * 1000, "ms", under=100)
    yield Figure("Model requests for a trivial card", len(made.model.requests) / CHAIN, "", under=1.01)
    yield Figure("Size of that request", made.model.requests[0].size / 1000, "KB", under=10)


def waiting_workers(made):
    release, before = threading.Event(), len(made.model.requests)
    made.model.script = lambda request: release.wait() and complete_at_once(request)
    cards = [made.board.create("wait", assignee="worker").id for _ in range(WAITING)]
    made.model.wait_for(before + WAITING)
    sizes = [psutil.Process(made.board.runs(card)[0].worker_pid).memory_full_info().pss for card in cards]
    release.set()
    made.board.wait(cards, timeout=60)
    yield Figure(f"PSS of a waiting worker, among {WAITING}", statistics.median(sizes) / 1e6, "MB", under=25)
