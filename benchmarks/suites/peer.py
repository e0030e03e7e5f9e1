"""Crewboard beside its peers. `make bench` runs this with only loopback.

PEER       Only these peers, separated by commas, or `none`.
PEERS_DIR  Where `make peers` has installed them.
ROWS       Only these rows, separated by commas.
QUICK      Tiny sizes, to check that the rows run. Its figures mean nothing.
RESULTS    The JSON file to write, which `python -m benchmarks.peer.report` reads.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict

from benchmarks.peer import rows
from benchmarks.peer.engines import DBOS, LangGraph
from benchmarks.peer.hermes import Hermes
from benchmarks.peer.paperclip import Paperclip
from benchmarks.peer.report import report
from benchmarks.peer.results import RESULTS, Comparison
from benchmarks.peer.rows import sized
from benchmarks.peer.sides import Crewboard
from benchmarks.rig import Figure

PEERS = {kind.name.lower(): kind for kind in (Hermes, Paperclip, DBOS, LangGraph)}
LARGE, SHOWN = sized(100_000, 100), sized(10_000, 100)
CHAIN = [1] * sized(10, 2)
# name: (title, unit, each peer's target, method, its arguments)
AGENTS = {
    "slow": (f"Chain of 3, with a {rows.MODEL_SECONDS} s model", "ms", {Hermes: None}, rows.slow_model),
    "chain": ("Chain of 10", "ms", {Hermes: 100, DBOS: 1, LangGraph: None}, rows.graph, CHAIN),
    "fan5": ("5 into 1", "ms", {Hermes: 100}, rows.graph, [sized(5, 2), 1]),
    "fan50": ("50 into 1", "ms", {Hermes: 100, DBOS: 0.7, LangGraph: None}, rows.graph, [sized(50, 2), 1]),
    "first": ("Start of `create` to the first model request", "ms", {Hermes: 30}, rows.first_request),
    "bytes": ("Sent to the model for a trivial card", "KB", {Hermes: 6}, rows.request_size),
    "memory": ("Memory that a waiting worker adds", "MB", {Hermes: 4}, rows.worker_memory),
    "kill": ("SIGKILL of a worker to the retry's first request", "ms", {Hermes: 20}, rows.recovery),
}
SHELLS = {
    "shell-chain": ("Shell workers, chain of 10", "ms", {Paperclip: 10}, rows.shell_graph, CHAIN),
    "shell-fan": ("Shell workers, 20 into 1", "ms", {Paperclip: 10}, rows.shell_graph, [sized(20, 2), 1]),
}
NAMES = [*AGENTS, "idle", *SHELLS, "commands", "list", "cycles", "dashboard"]
# Python's start and the disk's sync bound three rows. They may fall a tenth below their ratios in release 0.1.0.
SLIP = 0.9


def measure():
    chosen = choice("ROWS", NAMES)
    peers = installed_peers()
    results = {
        "whole": False,
        "peers": {f"{kind.name} {kind.version()}": prose(kind) for kind in peers},
        "comparisons": [],
        "figures": [],
    }
    for group in (agents_and_idle, shells, commands, python_and_dashboard):
        for row in group(chosen, peers):
            results["figures" if isinstance(row, Figure) else "comparisons"].append(asdict(row))
            save(results)
            yield row
    save(results | {"whole": not rows.QUICK and chosen == set(NAMES) and len(peers) == len(PEERS)})
    report()


def save(results):
    RESULTS.parent.mkdir(parents=True, exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=2))


def choice(variable, names):
    """The names that an environment variable lists, or all of them."""
    chosen = set(os.environ.get(variable, "").lower().replace(",", " ").split() or names)
    if unknown := chosen - set(names):
        sys.exit(f"{variable} cannot be {', '.join(sorted(unknown))}. There are: {', '.join(names)}.")
    return chosen


def installed_peers():
    chosen = choice("PEER", [*PEERS, "none"])
    wanted = [kind for name, kind in PEERS.items() if name in chosen]
    for kind in wanted:
        if reason := kind.lacking():
            print(f"  {kind.name} is left out. {reason}")
    return [kind for kind in wanted if not kind.lacking()]


def prose(described):
    return " ".join(described.__doc__.split())


def comparisons(title, unit, targets, method, values):
    """A row for each peer among `values`, which has each kind's figure. With no peer, Crewboard's stands alone."""
    ours = values[Crewboard]
    made = [
        Comparison(title, unit, target, prose(method), ours, kind.name, values[kind])
        for kind, target in targets.items()
        if kind in values
    ]
    return made or [Comparison(title, unit, None, prose(method), ours)]


def compare(sides, title, unit, targets, method, *arguments):
    values = {kind: method(side, *arguments) for kind, side in sides.items()}
    return comparisons(title, unit, targets, method, values)


def among(peers, *kinds):
    """Crewboard, and those of `kinds` that are in the race."""
    return [Crewboard, *(kind for kind in kinds if kind in peers)]


def running(stack, sides):
    """Start the sides together, and stop them with the stack."""
    for side in sides:
        stack.enter_context(side)
    with ThreadPoolExecutor() as pool:
        return {type(side): side for side in pool.map(lambda side: side.warm_up(), sides)}


def agents_and_idle(chosen, peers):
    # An idle peer takes some CPU, so only the row that mostly waits shares the idle minute.
    waiting = chosen & {"slow"}
    yield from idle(peers, agents(waiting, peers)) if "idle" in chosen else agents(waiting, peers)
    yield from agents(chosen - waiting, peers)


def idle(peers, meanwhile):
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        kinds = among(peers, Hermes, Paperclip)
        resting = running(stack, [kind(tick=60) if kind is Hermes else kind() for kind in kinds])
        minute = pool.submit(rows.idle, resting.values())
        yield from meanwhile
        used = dict(zip(resting, minute.result(), strict=True))
        yield from comparisons("Idle CPU in a minute", "ms", {Hermes: 1, Paperclip: None}, rows.idle, used)
        yield from compare(resting, "Idle memory", "MB", {Hermes: None, Paperclip: None}, rows.idle_memory)


def agents(chosen, peers):
    if not chosen & set(AGENTS):
        return
    with ExitStack() as stack:
        boards = running(stack, [kind() for kind in among(peers, Hermes)])
        for title, unit, targets, method, *arguments in (AGENTS[name] for name in AGENTS if name in chosen):
            values = {kind: method(side, *arguments) for kind, side in boards.items()}
            # A library runs only for its own turn, as its polling would slow the others.
            for kind in among(peers, *targets):
                if kind not in boards:
                    with kind() as side:
                        values[kind] = method(side.warm_up(), *arguments)
            yield from comparisons(title, unit, targets, method, values)


def shells(chosen, peers):
    if not chosen & set(SHELLS):
        return
    with ExitStack() as stack:
        sides = running(stack, [kind() for kind in among(peers, Paperclip)])
        for name, row in SHELLS.items():
            if name in chosen:
                yield from compare(sides, *row)


def commands(chosen, peers):
    if not chosen & {"commands", "list"}:
        return
    with ExitStack() as stack:
        sides = {kind: stack.enter_context(kind()) for kind in among(peers, Hermes)}
        if "commands" in chosen:
            cards = {kind: side.create() for kind, side in sides.items()}
            small = create_and_show(sides, cards, "an empty board", create_target=4.9 * SLIP)
            yield from small
        cards = {kind: side.fill(LARGE) for kind, side in sides.items()}
        if "commands" in chosen:
            large = create_and_show(sides, cards, f"{LARGE:,} cards", create_target=5)
            for verb, before, row in zip(("create", "show"), small, large, strict=True):
                yield row
                yield Figure(f"`{verb}` on {LARGE:,} cards against none", row.ours / before.ours * 100, "%", under=120)
        if "list" in chosen:
            yield from compare(sides, f"`list --json` of {LARGE:,}", "ms", {Hermes: 5}, rows.listing, LARGE)
            [peak] = compare(sides, f"Memory for `list --json` of {LARGE:,}", "MB", {Hermes: None}, rows.listing_memory)
            yield peak
            yield Figure(peak.name, peak.ours, "MB", under=100)


def create_and_show(sides, cards, board, create_target):
    created = compare(sides, f"`create`, on {board}", "ms", {Hermes: create_target}, rows.command, "create", "A card")
    shown = {kind: rows.command(side, "show", cards[kind]) for kind, side in sides.items()}
    return created + comparisons(f"`show`, on {board}", "ms", {Hermes: 5}, rows.command, shown)


def python_and_dashboard(chosen, peers):
    kinds = {kind: kind for kind in among(peers, Hermes)}  # these rows open sides of their own
    if "cycles" in chosen:
        for count, processes, released in ((1, "1 process", 1.1), (4, "4 processes", 1.0)):
            title = f"Create, claim, complete in Python, {processes}"
            yield from compare(kinds, title, "cards/s", {Hermes: released * SLIP}, rows.cycles, count)
    if "dashboard" in chosen:
        yield from compare(kinds, f"Dashboard board at {SHOWN:,} cards", "ms", {Hermes: 50}, rows.dashboard, SHOWN)
