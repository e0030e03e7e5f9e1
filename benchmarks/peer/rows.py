"""How each row is measured. Every function takes any side; its docstring is the method that is published."""

import json
import os
import signal
import statistics
import subprocess
import sys
import time
from itertools import islice, pairwise

from benchmarks.peer.sides import HERE, SLOTS
from tests.support.cli import until

QUICK = bool(os.environ.get("QUICK"))
MODEL_SECONDS = 5


def sized(full, tiny):
    return tiny if QUICK else full


def median(side, action, times, if_slow=1):
    return statistics.median(action() for _ in range(sized(if_slow if side.slow else times, 1)))


def elapsed_ms(action):
    start = time.monotonic()
    action()
    return (time.monotonic() - start) * 1000


def check_order(moments, widths):
    """Fail unless every card was worked on after the release, and after its parents. `moments` count from that."""
    assert len(moments) == sum(widths) and min(moments) > 0, "a card did not wait for the release"
    remaining = iter(moments)
    layers = [list(islice(remaining, width)) for width in widths]
    assert all(max(earlier) <= min(later) for earlier, later in pairwise(layers)), "a card did not wait for its parents"


def graph(side, widths, times=9):
    """The work is set up beforehand, and timed from its release to the last card's request at the model server, which
    answers each card's first request with `kanban_complete`. On a board, the release is the completion of an
    unassigned parent."""

    def once():
        released, cards = side.release(widths)
        taken = side.request_time(cards[-1]) + side.delay - released
        side.settle()
        until(lambda: side.done() >= set(cards), f"{side.name} to store every card as done")
        check_order([side.asked[card][0] - released for card in cards], widths)
        if repeated := sum(len(side.asked[card]) > 1 for card in cards):
            print(f"  {side.name} ran {repeated} of {len(cards)} cards more than once.")
        return taken * 1000

    return median(side, once, times)


def shell_graph(side, widths):
    """The cards are made behind an unassigned parent, and timed from its completion to the time at which the board
    records the last card as done. Each run is a shell that tells the board that its card is done: by
    `kanban complete`, or by `curl`. One graph is run first, to warm up."""

    def once():
        moments = side.shell_graph(widths)
        check_order(moments, widths)
        return moments[-1] * 1000

    if not QUICK:
        once()
    return median(side, once, 5, 3)


def slow_model(side):
    """As the other graphs, but the model takes 5 s over each reply, and the last card's 5 s are counted."""
    side.delay = sized(MODEL_SECONDS, 0.5)
    taken = graph(side, [1] * sized(3, 1), times=1)
    side.delay = 0
    return taken


def first_request(side):
    """From starting the `create` command, with the gateway running, to the card's request at the model server."""

    def once():
        start = time.monotonic()
        taken = side.request_time(side.create()) - start
        side.settle()
        return taken * 1000

    return median(side, once, 9)


def request_size(side):
    """The bodies of all chat requests that the model server gets from a card's creation until its worker ends."""
    before = len(side.model.requests)
    side.request_time(side.create())
    side.settle()
    return sum(sent.size for sent in side.model.requests[before:] if sent.path.endswith("/chat/completions")) / 1000


def pss(side):
    return sum(process.memory_full_info().pss for process in side.processes() if process.status() != "zombie") / 1e6


def worker_memory(side):
    """The growth in the summed PSS of the gateway and all its descendants when 8 workers wait on the model, over 8."""

    def once():
        before = pss(side)
        side.answering.clear()
        _, cards = side.release([sized(SLOTS, 2)])
        for card in cards:
            side.request_time(card)
        time.sleep(0.5)
        added = pss(side) - before
        side.answering.set()
        side.settle()
        return added / len(cards)

    return median(side, once, 3)


def recovery(side):
    """From SIGKILL of a worker that waits on the model to the next run's request, with Hermes's 30 s of grace off."""

    def once():
        side.answering.clear()
        side.request_time(card := side.create())
        [worker] = side.workers()
        start = time.monotonic()
        os.kill(worker, signal.SIGKILL)
        taken = side.request_time(card, run=1) - start
        side.answering.set()
        side.settle()
        return taken * 1000

    return median(side, once, 5)


def cpu_ms(side):
    """From each process's CPU clock, as `cpu_times` moves in steps of 10 ms, plus the children that it has reaped."""
    total = 0
    for process in side.processes():
        times = process.cpu_times()
        # The clock id that clock_getcpuclockid(3) returns on Linux, which Python does not wrap.
        total += time.clock_gettime(~process.pid << 3 | 2) + times.children_user + times.children_system
    return total * 1000


def idle(sides):
    """The CPU time of all of each side's processes over the same minute, after one card, with Hermes at its default
    60 s tick."""
    time.sleep(sized(5, 0))
    before = [cpu_ms(side) for side in sides]
    time.sleep(sized(60, 2))
    return [cpu_ms(side) - start for side, start in zip(sides, before, strict=True)]


def idle_memory(side):
    """The summed PSS of all of a side's processes, after one card and the idle minute. That card is an agent's,
    so Crewboard's figure has the processes that it keeps ready for the next. Paperclip's is a shell's."""
    return pss(side)


def command(side, *arguments, times=15, if_slow=3):
    """The whole command, from start to exit, with its output discarded; a large board has equal shares of Triage,
    Ready, Blocked and Done."""
    line = (*side.kanban, *arguments)
    return median(side, lambda: elapsed_ms(lambda: side.run(*line, stdout=subprocess.DEVNULL)), times, if_slow)


def listing(side, count):
    """The whole command, from start to exit, with its output written to a file and its cards counted afterwards."""

    def once():
        with (side.home / "list.json").open("w") as file:
            return elapsed_ms(lambda: side.run(*side.kanban, "list", "--json", stdout=file))

    taken = median(side, once, 3)
    assert len(json.loads((side.home / "list.json").read_bytes())) >= count
    return taken


def listing_memory(side):
    """The command's peak resident memory, as the kernel reports it at exit."""
    return int(side.run(sys.executable, "-PS", HERE / "peak.py", *side.kanban, "list", "--json")) / 1e6


def cycles(kind, processes):
    """Warmed-up processes start together on a new board and share 600 cards, each card being three transactions.
    Hermes's check of its file after each commit is off, as it raises false alarms with several writers."""
    each = sized(600, 20) // processes

    def once():
        with kind() as side:
            side.run(*side.kanban, "init")
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": None}
            drivers = [side.start(*side.driver("cycles", each), **pipes) for _ in range(processes)]
            for driver in drivers:
                driver.stdout.readline()
            for driver in drivers:
                driver.stdin.close()
            starts, ends = zip(*(json.load(driver.stdout) for driver in drivers), strict=True)
        return each * processes / (max(ends) - min(starts))

    return median(kind, once, 3)


def dashboard(kind, count):
    """The request that fills the board, after one to warm up: Crewboard's page, which has each column's count and
    first cards, and Hermes's JSON, which has every card."""
    with kind() as side:
        side.fill(count)
        (fetch := side.dashboard())()
        return median(side, lambda: elapsed_ms(fetch), 15)
