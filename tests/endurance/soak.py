"""Many runs on one gateway, and many visits to one dashboard. What the processes hold must level off."""

import argparse
import logging
import socket
import subprocess
import sys
from contextlib import closing, suppress

import psutil
from websockets.sync.client import connect

from benchmarks.rig import gateway, rig
from crewboard.settings.config import MB
from tests.support.cli import until
from tests.support.dashboard import Dashboard

ROUNDS = 10
FAILS_ONCE = "[ -e tried ] || { touch tried; sleep 600 & exit 1; }"  # and leaves a process behind
# What each measure may gain between the middle of the soak and its end.
GAINS = {"descriptors": 2, "threads": 4, "memory MB": 3, "zombies": 0, "children": 0, "live files": 0}
CEILINGS = {"gateway.log MB": 10, "write-ahead log MB": 16, "output MB": 0.01}


def add_cards(board, runs):
    """Of ten runs, one is an agent's, one fails, and the rest are commands that succeed."""
    roles = ["worker", "flaky", *["quick"] * 7] * (runs // 10)
    with board.write():
        return [board.create("a card", assignee=role).id for role in roles]


def runs_so_far(board):
    with board.read() as tx:
        return tx.value("SELECT COUNT(*) FROM runs")


def visit(dashboard, *, politely):
    """Load the page and follow its feed. A visitor who is not polite leaves with no closing handshake."""
    dashboard.http.get("/", headers={"Connection": "close"}).raise_for_status()
    address, headers = f"ws://127.0.0.1:{dashboard.port}/ws", {"Authorization": f"Bearer {dashboard.token}"}
    with connect(address, additional_headers=headers, proxy=None, open_timeout=60) as feed:
        feed.recv(60)
        if not politely:
            feed.socket.shutdown(socket.SHUT_RDWR)


def holdings(name, process):
    memory, children, zombies = process.memory_info(), process.children(), 0
    for child in children:
        with suppress(psutil.NoSuchProcess):
            zombies += child.status() == psutil.STATUS_ZOMBIE
    return {
        (name, "descriptors"): process.num_fds(),
        (name, "threads"): process.num_threads(),
        (name, "memory MB"): (memory.rss - memory.shared) / MB,
        (name, "children"): len(children),
        (name, "zombies"): zombies,
    }


def sample(home, server, dashboard, output):
    def size(files):
        return sum(file.stat().st_size for file in files) / MB

    forks = {f"fork server ({child.cmdline()[4]})": child for child in server.children()}
    with suppress(AssertionError):  # the last workers are still leaving; any that stay are counted
        until(lambda: all(len(fork.children()) == 1 for fork in forks.values()), timeout=10)
    found = {}
    for name, process in {"gateway": server, **dict(sorted(forks.items())), "dashboard": dashboard}.items():
        found |= holdings(name, process)
    return found | {
        ("dashboard", "output MB"): size([output]),
        ("home", "gateway.log MB"): size(home.gateway_log.parent.glob("gateway.log*")),
        ("home", "write-ahead log MB"): size([*home.path.glob("*-wal"), *home.path.glob("boards/*/*-wal")]),
        ("home", "live files"): sum(1 for _ in home.live.rglob("*")),
    }


def grows(measure, values):
    if measure in CEILINGS:
        return max(values) > CEILINGS[measure]
    return values[-1] > max(values[: ROUNDS // 2]) + GAINS[measure]


def soak(runs, visits):
    with rig() as made, (output := made.board.home.path / "dashboard.out").open("w") as errors:
        board, samples = made.board, []
        board.profiles_create("quick", command="echo done")
        board.profiles_create("flaky", command=FAILS_ONCE)
        server = psutil.Process(gateway(made.kanban, stdout=subprocess.DEVNULL).pid)
        dashboard = Dashboard(made.kanban, stderr=errors)
        with closing(dashboard.http):
            for _ in range(ROUNDS):
                cards = add_cards(board, runs // ROUNDS)
                for number in range(visits // ROUNDS):
                    visit(dashboard, politely=number % 2)
                board.wait(cards[-1], timeout=1800)
                board.wait(cards, timeout=120)
                made.model.requests.clear()
                samples.append(sample(board.home, server, psutil.Process(dashboard.process.pid), output))
                print(f"{runs_so_far(board):,} runs", file=sys.stderr)
        return samples


def main():
    logging.getLogger("websockets.client").disabled = True  # it reports each impolite exit
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--visits", type=int, default=500)
    samples, failed = soak(**vars(parser.parse_args())), False
    print(f"After each of {ROUNDS} rounds:")
    for name, measure in samples[0]:
        values = [one[name, measure] for one in samples]
        failed |= (grown := grows(measure, values))
        print(f"{name:<22}{measure:<19}", *(f"{round(value, 1):>6}" for value in values), "GROWS" * grown)
    return failed


if __name__ == "__main__":
    sys.exit(main())
