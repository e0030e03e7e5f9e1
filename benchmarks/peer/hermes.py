"""Hermes Kanban as a side."""

import secrets
from contextlib import suppress
from string import Template

import psutil

from benchmarks.peer.sides import HERE, SLOTS, Peer
from tests.support.cli import until


class Hermes(Peer):
    """A process for each run, with only its file tools. It has its fastest tick, 1 s. Its slow rows run once."""

    name, package, profile, slow = "Hermes", "hermes-agent", "default", True
    tables = (("tasks", "id", None), ("task_events", "task_id", "id"))

    def __init__(self, tick=1):
        super().__init__()
        self.command, self.tick = self.python.with_name("hermes"), tick
        self.kanban = (self.command, "kanban")
        (data := self.home / ".hermes").mkdir()
        self.database, self.config = data / "kanban.db", data / "config.yaml"
        self.env |= {"HERMES_HOME": str(data), "HERMES_KANBAN_CRASH_GRACE_SECONDS": "0"}
        self.configure(SLOTS)

    def configure(self, slots):
        template = Template((HERE / "hermes.yaml").read_text())
        self.config.write_text(template.substitute(url=self.model.url, tick=self.tick, slots=slots))

    def start_gateway(self, slots):
        self.configure(slots)
        self.gateway = self.start(self.command, "gateway", "run")

    def workers(self):
        found = []
        for child in self.gateway.children():
            with suppress(psutil.NoSuchProcess):
                found += [child.pid] * ("chat" in child.cmdline())
        return found

    def dashboard(self):
        token = self.env["HERMES_DASHBOARD_SESSION_TOKEN"] = secrets.token_hex()
        server = self.start(self.command, "dashboard", "--port", "0", "--no-open", "--skip-build")
        [listener] = until(lambda: [c for c in server.net_connections() if c.status == "LISTEN"], "its dashboard", 120)
        http = self.client(f"http://127.0.0.1:{listener.laddr.port}", token)
        return lambda: http.get("/api/plugins/kanban/board").raise_for_status()
