"""Creating a large workflow, from Python and as a whole command."""

import tempfile
from pathlib import Path

from benchmarks.rig import Figure, command_ms, median_ms, rig

SMALL, LARGE = 1000, 10_000
_HEAD = "defaults: {assignee: worker}\nsteps:\n"


def chain(cards):
    steps = (f"  s{n}:\n    title: Step {n}\n    needs: s{n - 1}\n" for n in range(1, cards))
    return f"{_HEAD}  s0:\n{''.join(steps)}"


def fan(cards):
    items = ", ".join(f"item {n}" for n in range(cards - 2))
    work = f"  work:\n    needs: plan\n    title: Work on {{{{ item }}}}\n    for_each: [{items}]\n"
    return f"{_HEAD}  plan:\n{work}  join:\n    needs: work\n"


def measure():
    for shape in (chain, fan):
        small, large = (from_python(shape(size)) for size in (SMALL, LARGE))
        name = f"A {shape.__name__} of {LARGE:,} cards"
        yield Figure(f"{name}, from Python", large, "ms", under=2000)
        yield Figure(f"{name}, against {SMALL:,}", large / small, "times", under=13)
        with rig(), tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "workflow.yaml")).write_text(shape(LARGE))
            yield Figure(f"{name}, run -f --detach", command_ms("run", "-f", file, "--detach", times=3), "ms", 2000)
            yield Figure(f"{name}, run -f --dry-run", command_ms("run", "-f", file, "--dry-run", times=3), "ms", 2000)


def from_python(text):
    with rig() as made:
        return median_ms(lambda: made.board.workflow(text), times=3)
