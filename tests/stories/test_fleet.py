"""Three hosts finish a graph of file hand-offs through a power cut, a broken network and a database restart."""

import os
import shlex
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.cli import until
from tests.support.fleet import Host
from tests.support.proxy import Proxy

CARDS = int(os.environ.get("FLEET_CARDS", "40"))
WIDTH, LEASE, TIMEOUT = 10, 4, 60 + CARDS


@pytest.mark.timeout(3 * TIMEOUT)
def test_a_fleet_completes_each_card_once_through_three_faults(postgres, postgres_url, s3, kanban, tmp_path):
    (records := tmp_path / "records").mkdir()
    shared = {**s3.fresh(), "KANBAN_DATABASE_URL": postgres_url, "KANBAN_LEASE_SECONDS": str(LEASE)}
    worker = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("fleet_worker.py")), str(records)])
    with closing(Proxy(postgres.port)) as to_database, closing(Proxy(s3.port)) as to_store:
        detour = {
            "KANBAN_DATABASE_URL": postgres_url.replace(f":{postgres.port}/", f":{to_database.port}/"),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{to_store.port}",
        }
        steady, killed = (Host(kanban, tmp_path / name, shared) for name in ("steady", "killed"))
        cut = Host(kanban, tmp_path / "cut", {**shared, **detour})
        for host in (steady, killed, cut):
            host("profiles", "create", "maker", "--command", f"exec {worker}")
        with ThreadPoolExecutor() as together:
            list(together.map(lambda host: host.start("--max-workers", 2), (steady, killed, cut)))
        board, parents = steady.board, {}
        with board.write():
            for number in range(CARDS):
                row = [*parents][max(0, (number // WIDTH - 1) * WIDTH) : number // WIDTH * WIDTH]
                above = [row[(number + step) % WIDTH] for step in (0, 1)] if row else []
                parents[board.create(f"card {number}", assignee="maker", parents=above).id] = above

        def done():
            with board.read() as tx:
                return tx.value("SELECT COUNT(*) FROM tasks WHERE status = 'done'")

        def held(name):
            """Runs that are in the middle of their work on that host, and stay there."""
            (records / f"hold-{name}").touch()
            until(lambda: len([*records.glob(f"held-{name}-*")]) >= 2, f"work on {name}", TIMEOUT)
            return [int(file.name.rpartition("-")[2]) for file in records.glob(f"held-{name}-*")]

        def ended(run_ids):
            with board.read() as tx:
                return not any(tx.rows("SELECT 1 FROM runs WHERE id = ? AND ended_at IS NULL", one) for one in run_ids)

        until(lambda: done() >= CARDS // 8, "a first part", TIMEOUT)
        lost = held("killed")
        killed.kill()

        until(lambda: done() >= CARDS // 4, "a second part", TIMEOUT)
        stranded = held("cut")
        to_database.cut()
        to_store.cut()
        until(lambda: ended(stranded), "the cut-off host's leases to run out", TIMEOUT)
        retried = [file for file in records.glob("t_*") if any(f"start {n} cut" in file.read_text() for n in stranded)]
        until(lambda: all("steady" in file.read_text() for file in retried), "its cards to move", TIMEOUT)
        (records / "hold-cut").unlink()
        to_database.mend()
        to_store.mend()

        until(lambda: done() >= CARDS // 2, "half", TIMEOUT)
        postgres.stop()
        restarted = time.time()
        postgres.start()
        until(lambda: done() == CARDS, "the graph", TIMEOUT)

        assert any(card.completed_at > restarted for card in board.list())

        last = board.create("the host that was cut off works again", assignee="maker", host=cut.name)
        board.wait(last.id, timeout=TIMEOUT)
        assert steady.gateway.poll() is None
        _check(board, records, parents, lost + stranded)
        kanban.close()


def _check(board, records, parents, interrupted):
    shown, winners = {card: board.show(card) for card in parents}, {}
    for card, details in shown.items():
        assert [event.kind for event in details.events].count("completed") == 1
        (winners[card],) = [run for run in details.runs if run.outcome == "completed"]
        life = [line.split() for line in (records / card).read_text().splitlines()]
        assert "overlap" not in [word for word, *_ in life]
        assert [line[:2] for line in life[-2:]] == [[word, str(winners[card].id)] for word in ("start", "end")]
    for card, above in parents.items():
        made = [f"{one}:{winners[one].id}" for one in above for _ in range(1 + len(shown[one].files))]
        assert winners[card].summary.split() == ["read", *sorted(made)]
    runs = [run for details in shown.values() for run in details.runs]
    assert {run.outcome for run in runs if run.id in interrupted} == {"reclaimed"}
    crossings = sum(winners[one].host != winners[card].host for card, above in parents.items() for one in above)
    assert crossings
    print(f"{len(parents)} cards, {crossings} hand-offs between hosts:", Counter((r.outcome, r.error) for r in runs))
