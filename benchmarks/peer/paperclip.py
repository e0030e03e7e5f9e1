"""Paperclip as a side."""

import json
import secrets
import socket
import time
from contextlib import suppress

import httpx2
import psutil
import psycopg
import pytest

from benchmarks.peer.sides import HERE, SLOTS, TIMEOUT, Peer
from tests.support.cli import until
from tests.support.postgres import Postgres, programs


class Paperclip(Peer):
    """Its server on Node 24 and a local PostgreSQL with `fsync` on, which counts in its memory and CPU. The pool has 50
    connections, as the default hangs on a fan. A run is a shell and two `curl` calls: one finds its card, and one
    completes it. Its figures are medians of 3."""

    name, slow = "Paperclip", True

    @classmethod
    def server(cls):
        return cls.folder() / "node_modules" / "@paperclipai" / "server"

    @classmethod
    def lacking(cls):
        try:
            programs()
        except pytest.skip.Exception as skipped:
            return skipped.msg
        return super().lacking()

    @classmethod
    def version(cls):
        return json.loads((cls.server() / "package.json").read_text())["version"]

    def warm_up(self):
        self.start_server(self.start_database())
        self.company = f"/companies/{self.call('POST', '/companies', name='The race')}"
        self.agent = self.call(
            "POST",
            f"{self.company}/agents",
            name="Shell",
            adapterType="process",
            adapterConfig={"command": "/bin/sh", "args": [str(HERE / "paperclip.sh")]},
            runtimeConfig={"heartbeat": {"wakeOnDemand": True, "maxConcurrentRuns": SLOTS}},
        )
        self.shell_graph([1])
        return self

    def start_database(self):
        postgres = Postgres()
        self.callback(postgres.close)
        postgres.execute("CREATE DATABASE paperclip")
        # The tests' server is small and does not sync. These are PostgreSQL's defaults.
        postgres.execute("ALTER SYSTEM SET fsync = on")
        postgres.execute("ALTER SYSTEM SET shared_buffers = '128MB'")
        postgres.stop()
        postgres.start()
        self.sql = self.enter_context(psycopg.connect(postgres.url("paperclip"), autocommit=True)).execute
        self.postmaster = psutil.Process(self.sql("SELECT pg_backend_pid()").fetchone()[0]).parent()
        return postgres.url("paperclip").partition("?")[0]

    def start_server(self, database):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.env |= {
            "DATABASE_URL": database,
            "DATABASE_POOL_MAX": "50",
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "SERVE_UI": "true",
            "PAPERCLIP_HOME": str(self.home),
            "PAPERCLIP_AGENT_JWT_SECRET": secrets.token_hex(),
            "PAPERCLIP_MIGRATION_AUTO_APPLY": "true",
            "PAPERCLIP_TELEMETRY_DISABLED": "1",
        }
        self.gateway = self.start(self.folder() / "node/bin/node", self.server() / "dist/index.js", stderr=None)
        client = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}/api",
            headers={"Connection": "close"},  # Node may close an idle connection just as it is used again
            timeout=TIMEOUT,
            trust_env=False,
        )
        self.http = self.enter_context(client)
        until(self.serving, "Paperclip to start", TIMEOUT)

    def serving(self):
        assert self.gateway.poll() is None, "Paperclip exited"
        with suppress(httpx2.TransportError):
            return self.http.get("/health").is_success

    def call(self, method, path, **body):
        """Returns the id of what was made or changed."""
        response = self.http.request(method, path, json=body)
        assert response.is_success, response.text
        return response.json()["id"]

    def shell_graph(self, widths):
        issues = f"{self.company}/issues"
        layer = [gate := self.call("POST", issues, title="The gate", status="todo")]
        cards = []
        for width in widths:
            step = {"status": "blocked", "blockedByIssueIds": layer, "assigneeAgentId": self.agent}
            layer = [self.call("POST", issues, title=f"Step {secrets.token_hex(4)}", **step) for _ in range(width)]
            cards += layer
        self.settle()
        released = time.time()
        self.call("PATCH", f"/issues/{gate}", status="done")
        until(lambda: self.completed(cards[-1]), "Paperclip's last card", TIMEOUT)
        self.settle()
        runs = "SELECT status FROM heartbeat_runs WHERE context_snapshot->>'issueId' = %s"
        assert all(self.sql(runs, [card]).fetchall() == [("succeeded",)] for card in cards), "not one run a card"
        return [self.completed(card).timestamp() - released for card in cards]

    def completed(self, card):
        return self.sql("SELECT completed_at FROM issues WHERE id = %s", [card]).fetchone()[0]

    def workers(self):
        return self.sql("SELECT id FROM heartbeat_runs WHERE status IN ('queued', 'running')").fetchall()

    def processes(self):
        return [*super().processes(), self.postmaster, *self.postmaster.children()]
