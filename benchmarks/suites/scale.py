"""Many agents, many cards and many steps, with no peer. QUICK=1 runs it at tiny sizes."""

import statistics
from itertools import pairwise

from benchmarks.peer.rows import command, elapsed_ms, median, pss, sized
from benchmarks.peer.sides import Crewboard
from benchmarks.rig import Figure
from crewboard import Board
from tests.support.model import call

AGENTS, STEPS, WINDOW = sized(500, 5), sized(200, 12), sized(10, 3)
SIZES = sized((100, 10_000, 1_000_000), (100, 1000))
DISPATCHES = sized(24, 4)


def measure():
    with Crewboard() as side:
        yield from crowd(side)
    times = []
    for size in SIZES:
        times.append(dispatch_ms(size))
        yield Figure(f"One card's request to the next one's, on {size:,} cards", times[-1], "ms", under=100)
    yield Figure(f"  on {SIZES[-1]:,} against {SIZES[0]:,}", times[-1] / times[0] * 100, "%", under=125)
    with Crewboard() as side:
        yield from long_run(side)


def crowd(side):
    """The model answers nobody until every agent waits on it and the commands have been timed."""
    side.warm_up(AGENTS)
    fetch = side.dashboard()
    fetch()
    side.answering.clear()
    released, cards = side.drive("graph", side.profile, AGENTS)
    yield Figure(f"Until {AGENTS} agents all wait on the model", max(map(side.request_time, cards)) - released, "s")
    yield Figure("  PSS of the gateway and all its workers", pss(side), "MB")
    for arguments in (("create", "A card"), ("show", cards[0]), ("list",)):
        yield Figure(f"  kanban {arguments[0]}, meanwhile", command(side, *arguments), "ms", under=200)
    yield Figure("  the dashboard's board, meanwhile", median(side, lambda: elapsed_ms(fetch), 15), "ms", under=200)
    with Board(home=side.home) as board:
        yield Figure("  still running after that", len(board.list(status="running")), "cards", over=AGENTS)
        side.answering.set()
        yield Figure("  from the model's answers to all done", elapsed_ms(lambda: board.wait(cards, timeout=300)), "ms")
        clean = sum([run.outcome for run in board.runs(card)] == ["completed"] for card in cards)
        yield Figure("  completed by their first run", clean, "cards", over=AGENTS)


def gaps_ms(requests):
    return [(later.monotonic - earlier.monotonic) * 1000 for earlier, later in pairwise(requests)]


def dispatch_ms(size):
    """One slot works through a board of which a quarter is ready for it."""
    with Crewboard() as side:
        side.fill(size)
        side.start_gateway(1)
        side.model.wait_for(DISPATCHES, timeout=120)
        return statistics.median(gaps_ms(side.model.requests[:DISPATCHES]))


def long_run(side):
    """Each step writes a small file. A step's cost is the gap between two requests at the model server."""

    def script(request):
        # Counted here, not read from the request, so that the server's own time does not grow with the conversation.
        step = len(side.model.requests)
        if step > STEPS:
            return call("kanban_complete", summary="Done.")
        return call("write_file", path=f"{step}.txt", content=f"Step {step}")

    side.model.script = script
    side.run(*side.kanban, "config", "set", "run_requests", str(2 * STEPS))
    card = side.create()
    side.start_gateway(1)
    side.model.wait_for(STEPS + 1, timeout=120)
    side.settle()
    with Board(home=side.home) as board:
        assert [run.outcome for run in board.runs(card)] == ["completed"], "the steps were not those of one run"
    gaps = gaps_ms(side.model.requests)
    first, last = statistics.median(gaps[:WINDOW]), statistics.median(gaps[-WINDOW:])
    yield Figure(f"A step of a run: the median of the first {WINDOW}", first, "ms")
    yield Figure(f"  of the {WINDOW} up to step {STEPS}", last, "ms")
    yield Figure("  the last against the first", last / first * 100, "%", under=150)
