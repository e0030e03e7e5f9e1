"""Every verb through every surface, and each toolset's start-up, on a small board and a large one.

`python -m benchmarks.suites.width [--all] [--cpu] [SURFACE ...]` runs a part. `--all` prints every call. `--cpu` suits
a busy machine: it counts this process and the commands that it waits for, and so misses the REST and MCP servers.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from itertools import count
from unittest import mock

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks import shapes
from benchmarks.rig import Figure, gateway, rig
from crewboard import Board
from crewboard.access.actor import Surface
from crewboard.board import inbox, notices
from crewboard.calls import remote
from crewboard.calls.registry import load
from crewboard.chat import commands, handling
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import TooLarge
from crewboard.mcp import editor
from crewboard.profiles.profile import toolset_names
from tests.support.cli import KANBAN
from tests.support.dashboard import Dashboard

SMALL, LARGE = (40, 5, 2), (100_000, 5000, 500)  # cards, the reach of each shape, tenants
TIMES, ENOUGH = 3, 0.05  # a call is not repeated once it has had this many seconds
SLOWEST = 3
STANDS_OUT = 20  # ms more on the large board, and at least twice the time


def words(verb, arguments):
    found = verb.name.split()
    for one in (one for one in verb.parameters if one.name in arguments):
        value = arguments[one.name]
        for item in value if isinstance(value, list) else [value]:
            found += [*(one.flag or "").split()[-1:], *([] if item is True else [str(item)])]
    return found


# A surface gives a function from a verb to its caller, or to None if it does not offer that verb.


@contextmanager
def python(made):
    def caller(verb):
        method = getattr(Board, verb.name.replace(" ", "_").replace("-", "_"), None)
        collect = list if verb.name == "log" else id
        return method and (lambda arguments: collect(method(made.board, **arguments)))

    yield caller


@contextmanager
def cli(made):
    def call(verb, arguments):
        done = subprocess.run([KANBAN, *words(verb, arguments)], capture_output=True, check=False)
        assert not done.returncode, done.stderr

    yield lambda verb: partial(call, verb)


@contextmanager
def rest(made):
    def call(verb, arguments):
        path = "/api/" + verb.name.replace(" ", "/")
        reply = http.get(path, params=arguments) if verb.reads else http.post(path, json=arguments)
        assert reply.is_success, reply.text

    dashboard = Dashboard(made.kanban)
    with closing(dashboard.http) as http:
        yield lambda verb: partial(call, verb) if verb.name in remote.offered() else None
    dashboard.stop()


@contextmanager
def mcp(made):
    def call(verb, arguments):
        result = portal.call(client.call_tool, tools[verb.name], arguments)
        assert not result.is_error, result.content

    tools = {offer.verb.name: offer.name for offer in editor.OFFERS}
    server = StdioServerParameters(command=KANBAN, args=["mcp"], env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield lambda verb: partial(call, verb) if verb.name in tools else None


@contextmanager
def chat(made):
    here = Address("telegram", "7")
    keys = count()
    obeyed = []
    run = commands.run

    def noting(*arguments):
        """A refusal is a reply like any other, so only this tells the two apart."""
        obeyed.append(run(*arguments))
        return obeyed[-1]

    def call(verb, arguments):
        text = " ".join(f'"{word}"' if " " in word else word for word in words(verb, arguments))
        obeyed.clear()
        with made.board.home_write() as tx:
            inbox.store(tx, Incoming(here, str(next(keys)), "7", "Ada", f"/kanban {text}", None))
        handling.drain(made.board, here)
        with made.board.read() as tx:
            assert obeyed, notices.latest_for(tx, here, 1)

    with mock.patch.object(commands, "run", noting):
        yield lambda verb: partial(call, verb) if verb.is_listed_on(Surface.CHAT) else None


SURFACES = {surface.__name__: surface for surface in (python, cli, rest, mcp, chat)}
PARTS = ("toolsets", *SURFACES)


def verbs_ms(surface, made, scene, clock, refused):
    found = {}
    with surface(made) as caller:
        for label, prepare in shapes.CALLS.items():
            call, taken = caller(load()[label.partition(":")[0]]), []
            while call and len(taken) < TIMES and sum(taken) < ENOUGH:
                arguments, start = prepare(scene), clock()
                with suppress(AssertionError, TooLarge) if label in refused else nullcontext():
                    call(arguments)
                taken.append(clock() - start)
                found[label] = min(taken) * 1000
    return found


def toolsets_ms(made):
    """From `create` to the first model request of a worker that has the toolset."""
    for name in toolset_names():
        made.board.profiles_create(name, model="scripted", base_url=made.model.url, toolsets=[name])
    process, found = gateway(made.kanban), {}
    for name in toolset_names() * TIMES:
        seen, start = len(made.model.requests), time.perf_counter()
        card = made.board.create("A card", assignee=name)
        made.model.wait_for(seen + 1)
        found.setdefault(name, []).append((time.perf_counter() - start) * 1000)
        made.board.wait(card.id, timeout=30)
    process.terminate()
    process.wait(30)
    return {name: min(taken) for name, taken in found.items()}


def check_coverage():
    import_module("crewboard.cli.main")  # which adds the verbs that only the command line has
    timed = {label.partition(":")[0] for label in shapes.CALLS}
    skipped = {name for names in shapes.SKIPPED.values() for name in names.split(", ")}
    if astray := {name for name, verb in load().items() if verb.section} ^ (timed | skipped):
        raise SystemExit(f"CALLS and SKIPPED in benchmarks/shapes.py must name each verb. See: {sorted(astray)}")


def measure(parts=PARTS, clock=time.perf_counter, every=False):
    check_coverage()
    parts, times = [part for part in PARTS if part in parts], {}
    for size, refused in ((SMALL, ()), (LARGE, shapes.REFUSED_IF_LARGE)):
        with rig() as made, tempfile.TemporaryDirectory() as folder:
            scene = shapes.build(made.board, folder, *size)
            for part in parts:
                found = verbs_ms(SURFACES[part], made, scene, clock, refused) if part in SURFACES else toolsets_ms(made)
                times.setdefault(part, []).append(found)
    for part in parts:
        yield from figures(part, *times[part], every)


def figures(part, small, large, every):
    yield Figure(f"{part}: the median of {len(small)}, on {SMALL[0]} cards", statistics.median(small.values()), "ms")
    for label in sorted(small, key=small.get, reverse=True)[:SLOWEST]:
        yield Figure(f"  {label}", small[label], "ms")
    yield Figure(f"{part}: the median, on {LARGE[0]:,} cards", statistics.median(large.values()), "ms")
    for place, label in enumerate(sorted(large, key=large.get, reverse=True)):
        stands_out = large[label] > max(2 * small[label], small[label] + STANDS_OUT)
        if every or stands_out or place < SLOWEST:
            name = label + ", refused" * (label in shapes.REFUSED_IF_LARGE)
            yield Figure(f"  {name} ({'up from ' * stands_out}{small[label]:.1f} ms)", large[label], "ms")


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="SURFACE", help=", ".join(PARTS))
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--cpu", action="store_true")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no {', '.join(unknown)}; there are: {', '.join(PARTS)}")
    for figure in measure(given.parts or PARTS, cpu_seconds if given.cpu else time.perf_counter, given.all):
        print(figure)
