"""Landing 20 approved cards whose project has a check of 5 s, as one `kanban dispatch`."""

import tempfile
import time
from pathlib import Path

from benchmarks.rig import Figure, rig
from tests.support.landing import Crew

CARDS = 20
CHECK = "sleep 5; ! grep -qs bad *.txt"


def measure():
    yield Figure(f"{CARDS} ready cards land, with a 5 s check", seconds(bad=None), "s", under=20)
    for place in (1, 14):
        yield Figure(f"The same, when card {place} fails the check", seconds(bad=place), "s", under=60)


def seconds(bad):
    with rig() as made, tempfile.TemporaryDirectory() as folder:
        made.board.config_set("landing_rounds", "0")  # the bad card stops, and is not worked on again
        crew = Crew(made.board, Path(folder), check=CHECK)
        words = {number: "bad" if number == bad else "good" for number in range(1, CARDS + 1)}
        cards = [crew.queued(f"echo {word} > {number}.txt") for number, word in words.items()]
        start = time.perf_counter()
        made.kanban("dispatch")
        taken = time.perf_counter() - start
        expected = ["done" if word == "good" else "blocked" for word in words.values()]
        assert [crew.now(card).status for card in cards] == expected
        assert len(crew.files()) == 2 + expected.count("done")
        return taken
