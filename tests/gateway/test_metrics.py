import json
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from crewboard import Board
from crewboard.access.actor import Actor, Surface
from crewboard.board import landings, notices, outages, tasks
from crewboard.domain.chat import Address
from crewboard.domain.states import Awaiting, Status
from crewboard.verbs.metrics import metrics
from tests.support.cli import until
from tests.support.dashboard import Dashboard
from tests.support.workers import reaches


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def samples(text):
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(one.name.removeprefix("crewboard_"), *one.labels.values()): one.value for one in found}


def figures(board, **held):
    with board.on(board.board, Actor.person(Surface.HTTP)._replace(**held)) as session:
        return metrics(session)


def finished(board, tenant):
    card = board.create("card", tenant=tenant)
    board.complete([card.id], summary="done")
    return card


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs Prometheus")
def test_prometheus_scrapes_the_gateway(board, kanban, model, tmp_path):
    port, own_port = free_port(), free_port()
    board.config_set("metrics_port", str(port))
    board.profiles_create("worker", input_usd=1, output_usd=2)
    card = board.create("card", assignee="worker")
    board.create("nobody's")
    kanban.gateway()
    reaches(board, card, "done")
    http = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)
    assert http.get("/metrics").status_code == 401
    http.headers["Authorization"] = f"Bearer {board.home.dashboard_token.read_text().strip()}"
    assert http.get("/api/list").status_code == 404
    text = http.get("/metrics").text
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    run = board.runs(card.id)[0]
    found = samples(text)
    assert found["cards", "default", "ready"] == 1 and found["cards_oldest_seconds", "default", "ready"] > 0
    assert found["tokens_total", "default", "input"] == run.input_tokens
    assert found["spend_usd_total", "default"] == pytest.approx(run.cost_usd, abs=1e-6)

    job = {
        "job_name": "crewboard",
        "scrape_interval": "1s",
        "authorization": {"credentials_file": str(board.home.dashboard_token)},
        "static_configs": [{"targets": [f"127.0.0.1:{port}"]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{own_port}"]

    def scraped():
        query = {"query": 'crewboard_runs_total{outcome="completed"}'}
        with suppress(httpx2.HTTPError):
            answer = httpx2.get(f"http://127.0.0.1:{own_port}/api/v1/query", params=query, trust_env=False)
            return answer.raise_for_status().json()["data"]["result"]

    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path) as prometheus:
        try:
            assert until(scraped, "a scrape", 90)[0]["value"][1] == "1"
        finally:
            prometheus.kill()


def test_the_dashboard_serves_every_board_and_names_no_tenant(board, kanban):
    board.boards_create("other")
    finished(board, "acme")
    text = Dashboard(kanban).http.get("/metrics").text
    found = samples(text)
    assert (found["runs_total", "default", "completed"], found["runs_total", "other", "completed"]) == (1, 0)
    assert "acme" not in text


def test_outages_notices_and_landings_are_counted(board, kanban):
    board.profiles_create("worker", command="true")
    card = board.claim(board.create("card", assignee="worker").id)
    approved = board.create("approved")
    [run] = board.runs(card.id)
    board.pause()
    with board.write() as tx:
        for chat in ("1", "2", "3"):
            notices.subscribe(tx, card.id, Address("telegram", chat))
        outages.fail(tx, run, "a key", "401", rejected=True, retry_after=None)  # each chat is told of this
        for server in ("one server", "another"):
            outages.fail(tx, run, server, "503", rejected=False, retry_after=600)
        tx.rows("UPDATE outbox SET created_at = created_at - 100")
        tx.rows("UPDATE outbox SET failed = 1, closed_at = ? WHERE chat_id = '3'", tx.now)
        tasks.update(tx, approved, status=Status.TODO, awaiting=Awaiting.LAND)
        landings.put(tx, landings.Landing(approved.id, "shop", since=tx.now - 200, look_at=tx.now + 3600))
    found = samples(Dashboard(kanban).http.get("/metrics").text)
    assert (found["outages", "default", "provider"], found["outages", "default", "key"]) == (2, 1)
    assert (found["notices_undelivered", "default"], found["notices_failed", "default"]) == (2, 1)
    assert found["notices_oldest_seconds", "default"] >= 100
    assert found["landings", "default"] == 1 and found["landings_oldest_seconds", "default"] >= 200


def test_counters_outlast_purge_and_gc_and_tenants_are_apart(database):
    with Board() as board:
        cards = [finished(board, tenant) for tenant in ("acme", "acme", "globex", None)]
        board.create("waiting", tenant="globex")
        board.purge([cards[0].id, cards[3].id], yes=True)
        theirs = figures(board, tenants=("acme",))
        assert (theirs.runs["completed"], theirs.cards["ready"].depth, theirs.outages) == (2, 0, {})
        board.purge(tenant="acme", yes=True)
        board.gc()
        everyone = figures(board)
        assert (everyone.runs["completed"], everyone.cards["ready"].depth) == (4, 1)
