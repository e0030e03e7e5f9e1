"""Crewboard beside Hermes. `make bench` runs this with only loopback.

HERMES   The `hermes` command. Without it, Crewboard is measured alone.
ROWS     Only these rows, separated by commas.
QUICK    Tiny sizes, to check that the rows run. Its figures mean nothing.
RESULTS  The JSON file to write, which `python -m benchmarks.peer.report` reads.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict

from benchmarks.peer import rows
from benchmarks.peer.results import RESULTS, Comparison
from benchmarks.peer.rows import sized
from benchmarks.peer.sides import Crewboard, Hermes
from benchmarks.rig import Figure

KINDS = [Crewboard, Hermes] if os.environ.get("HERMES") else [Crewboard]
LARGE, SHOWN = sized(100_000, 100), sized(10_000, 100)
# name: (title, unit, target, method, its arguments)
AGENTS = {
    "slow": (f"Chain of 3, with a {rows.MODEL_SECONDS} s model", "ms", None, rows.slow_model),
    "chain": ("Chain of 10", "ms", 50, rows.graph, [1] * sized(10, 2)),
    "fan5": ("5 into 1", "ms", 50, rows.graph, [sized(5, 2), 1]),
    "fan50": ("50 into 1", "ms", 50, rows.graph, [sized(50, 2), 1]),
    "first": ("Start of `create` to the first model request", "ms", 30, rows.first_request),
    "bytes": ("Sent to the model for a trivial card", "KB", 6, rows.request_size),
    "memory": ("Memory that a waiting worker adds", "MB", 4, rows.worker_memory),
    "kill": ("SIGKILL of a worker to the retry's first request", "ms", 20, rows.recovery),
}
NAMES = [*AGENTS, "idle", "commands", "list", "cycles", "dashboard"]


def measure():
    chosen = set(os.environ.get("ROWS", "").replace(",", " ").split() or NAMES)
    if unknown := chosen - set(NAMES):
        sys.exit(f"There is no row {', '.join(sorted(unknown))}. There are: {', '.join(NAMES)}.")
    RESULTS.parent.mkdir(parents=True, exist_ok=True)
    results = {"quick": rows.QUICK, "comparisons": [], "figures": []}
    for group in (agents, commands, python_and_dashboard):
        for row in group(chosen):
            results["figures" if isinstance(row, Figure) else "comparisons"].append(asdict(row))
            RESULTS.write_text(json.dumps(results, indent=2))
            yield row


def compare(sides, title, unit, target, method, *arguments):
    return described(title, unit, target, method, [method(side, *arguments) for side in sides])


def described(title, unit, target, method, values):
    return Comparison(title, unit, target, " ".join(method.__doc__.split()), *values)


def agents(chosen):
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        working = [stack.enter_context(kind()) for kind in KINDS if chosen & set(AGENTS)]
        # The idle minute passes on gateways of its own, during the first rows, which mostly wait.
        resting = [
            stack.enter_context(kind(tick=60) if kind is Hermes else kind()) for kind in KINDS if "idle" in chosen
        ]
        list(pool.map(lambda side: side.warm_up(), working + resting))
        minute = resting and pool.submit(rows.idle, resting)
        for name, row in AGENTS.items():
            if name in chosen:
                yield compare(working, *row)
        if minute:
            yield described("Idle CPU in a minute", "ms", 1, rows.idle, minute.result())


def commands(chosen):
    if not chosen & {"commands", "list"}:
        return
    with ExitStack() as stack:
        sides = [stack.enter_context(kind()) for kind in KINDS]
        if "commands" in chosen:
            small = list(create_and_show(sides, [side.create() for side in sides], "an empty board"))
            yield from small
        cards = [side.fill(LARGE) for side in sides]
        if "commands" in chosen:
            for verb, before, row in zip(
                ("create", "show"), small, create_and_show(sides, cards, f"{LARGE:,} cards"), strict=True
            ):
                yield row
                yield Figure(f"`{verb}` on {LARGE:,} cards against none", row.ours / before.ours * 100, "%", under=120)
        if "list" in chosen:
            yield compare(sides, f"`list --json` of {LARGE:,}", "ms", 5, rows.listing, LARGE)
            yield (peak := compare(sides, f"Memory for `list --json` of {LARGE:,}", "MB", None, rows.listing_memory))
            yield Figure(peak.name, peak.ours, "MB", under=100)


def create_and_show(sides, cards, board):
    yield compare(sides, f"`create`, on {board}", "ms", 5, rows.command, "create", "A card")
    shown = [rows.command(side, "show", card) for side, card in zip(sides, cards, strict=True)]
    yield described(f"`show`, on {board}", "ms", 5, rows.command, shown)


def python_and_dashboard(chosen):
    if "cycles" in chosen:
        for count, processes in ((1, "1 process"), (4, "4 processes")):
            yield compare(KINDS, f"Create, claim, complete in Python, {processes}", "cards/s", 2, rows.cycles, count)
    if "dashboard" in chosen:
        yield compare(KINDS, f"Dashboard board at {SHOWN:,} cards", "ms", 50, rows.dashboard, SHOWN)
