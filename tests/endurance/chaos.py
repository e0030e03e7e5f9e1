"""Cards in random graphs, worked while processes are killed and stopped and the model misbehaves. Linux only."""

import argparse
import random
import shlex
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.rig import rig
from crewboard.processes.trees import adopt_orphans
from tests.endurance import audit
from tests.endurance.havoc import MODEL_FAULTS, PROCESS_FAULTS, Havoc
from tests.support.cli import until
from tests.support.workers import alive

# The limits on retries are out of the way, so every card must end as done.
SETTINGS = {"LEASE_SECONDS": 2, "GRACE_SECONDS": 0.2, "BACKOFF_SECONDS": 0, "MAX_FAILURES": 100, "MAX_RUNS": 100}
ROLES = {"agent": 6, "exits": 7, "litters": 6, "reports": 1}
CARDS_PER_FAULT = 6


def staff(made, folder):
    """Returns the command that agents are told to run."""
    work = shlex.join(["exec", sys.executable, "-IS", str(Path(__file__).with_name("worker.py")), str(folder)])
    for manner in ROLES.keys() - {"agent"}:
        made.board.profiles_create(manner, command=f"{work} {manner}", env=["PYTHONPATH"])
    model = {"model": "scripted", "base_url": made.model.url}
    made.board.profiles_create("agent", **model, toolsets=["terminal"], terminal_unconfined=True)
    return f"{work} litters"


def plant(board, cards, chance):
    """Graphs of up to 40 cards, in which each has up to three parents. Returns every card's parents."""
    parents = {}
    while len(parents) < cards:
        graph = []
        with board.write():
            for role in chance.choices([*ROLES], [*ROLES.values()], k=min(chance.randint(1, 40), cards - len(parents))):
                above = chance.sample(graph, min(chance.choice([0, 0, 1, 1, 2, 3]), len(graph)))
                graph.append(board.create("a card", assignee=role, parents=above).id)
                parents[graph[-1]] = above
    return parents


def plan(cards, chance):
    """Each fault with the number of done cards at which it is due. Every kind comes at least once."""
    kinds = [*PROCESS_FAULTS, *MODEL_FAULTS]
    often = [*kinds, *PROCESS_FAULTS[:4] * 4, "kill worker", "kill worker"]
    faults = kinds + chance.choices(often, k=max(cards // CARDS_PER_FAULT - len(kinds), 0))
    chance.shuffle(faults)
    return [(cards * 0.8 * number / len(faults), fault) for number, fault in enumerate(faults)]


def drive(board, havoc, cards, faults, patience):
    """Return when every card is done, or none has been for `patience` seconds."""
    done, moved_at = 0, time.monotonic()
    while done < cards and time.monotonic() - moved_at < patience:
        assert havoc.gateway.poll() is None, "the gateway exited by itself"
        while faults and faults[0][0] < done and havoc.strike(faults[0][1]):
            faults.pop(0)
        time.sleep(0.05)
        havoc.complete_late()
        with board.read() as tx:
            now = tx.value("SELECT COUNT(*) FROM tasks WHERE status = 'done'")
        if now // 20 > done // 20:
            havoc.bury()
            print(f"{now:,} cards done", file=sys.stderr)
        done, moved_at = now, time.monotonic() if now > done else moved_at


def survivors():
    return [process for process in psutil.Process().children(recursive=True) if alive(process.pid)]


def leftovers(havoc):
    """Stop the gateway. Then describe, and kill, whatever still lives."""
    havoc.gateway.terminate()
    with suppress(AssertionError):
        until(lambda: not survivors(), timeout=15)
    found = []
    for process in survivors():
        with suppress(psutil.NoSuchProcess):
            found.append(f"{process.status()}: {shlex.join(process.cmdline())}")
            process.kill()
    return found


def read_board(board):
    with board.read() as tx:
        completions = Counter(card for (card,) in tx.rows("SELECT task_id FROM events WHERE kind = 'completed'"))
        cards = tx.rows("SELECT id, status, result FROM tasks")
        outcomes = Counter(outcome or "running" for (outcome,) in tx.rows("SELECT outcome FROM runs"))
    return {card: audit.Account(status, result, completions[card]) for card, status, result in cards}, outcomes


def chaos(cards, seed, run_seconds):
    adopt_orphans()  # so that whatever loses its parent is still found below this process
    settings = {**SETTINGS, "RUN_SECONDS": run_seconds}
    with rig(**{f"KANBAN_{name}": str(value) for name, value in settings.items()}) as made:
        (folder := made.board.home.path / "outside").mkdir()
        (journal := folder / "journal").touch()
        chance, command = random.Random(seed), staff(made, folder)
        parents, faults = plant(made.board, cards, chance), plan(cards, chance)
        havoc = Havoc(made.kanban, journal, command, chance)
        made.model.script = havoc.answer
        try:
            drive(made.board, havoc, cards, faults, patience=60 + run_seconds)
        finally:
            left = leftovers(havoc)
            havoc.over.set()
        accounts, outcomes = read_board(made.board)
        harmed = audit.faults(journal, parents, accounts)
        broken = harmed | {"processes left": left}
        print(f"Seed {seed}: {cards:,} cards, {sum(map(len, parents.values())):,} links, {outcomes.total():,} runs")
        for name, counts in {"Runs": outcomes, "Faults": havoc.done}.items():
            print(f"{name}:", ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items())))
        for name, found in broken.items():
            print(len(found), name, *found[:5])
        for card in [found[0] for found in harmed.values() if found]:
            print(audit.lives(journal)[card], made.kanban("show", card)[:3000], sep="\n", file=sys.stderr)
        return any(broken.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1, help="fixes the graphs and the order of faults, not the timing")
    parser.add_argument("--run-seconds", type=float, default=15, help="the time limit that ends a hang")
    sys.exit(chaos(**vars(parser.parse_args())))
