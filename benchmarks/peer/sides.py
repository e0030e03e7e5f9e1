"""Crewboard and its peers behind one interface, each in a throw-away home with a scripted model of its own."""

import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from importlib.metadata import distributions
from pathlib import Path

import httpx2
import psutil

from crewboard import Board
from tests.support.cli import KANBAN, until
from tests.support.model import ScriptedModel, call, error, say

HERE = Path(__file__).parent
# Each peer is installed in a folder of this one.
PEERS = Path(os.environ.get("PEERS_DIR", "")).resolve()
SLOTS = 8
TIMEOUT = 600
# Removed only at exit: for minutes after many folders are deleted, ext4 with no journal is slow to make new ones.
HOMES = tempfile.TemporaryDirectory(prefix="crewboard-bench-")


class Side(ExitStack):
    slow = False  # its long rows are not repeated as often

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir=HOMES.name))
        self.env = {"PATH": f"{Path(self.python).parent}:{os.defpath}", "HOME": str(self.home), "LANG": "C.UTF-8"}
        self.asked = {}  # card: when each of its runs first asked the model
        self.delay, self.answering = 0, threading.Event()
        self.answering.set()
        self.model = self.enter_context(ScriptedModel(self.script))
        self.callback(self.answering.set)

    def script(self, request):
        if not request.path.endswith("/chat/completions"):
            return error(404, "This server has only chat completions.")
        opening = "kanban_complete" in request.tools and not request.turns
        if opening:
            self.asked.setdefault(re.search("t_[0-9a-f]{8}", request.context)[0], []).append(request.monotonic)
        self.answering.wait()
        time.sleep(self.delay)
        return call("kanban_complete", summary="Done.") if opening else say("Done.")

    def request_time(self, card, run=0):
        until(lambda: len(self.asked.get(card, ())) > run, f"{self.name} to work on {card}", TIMEOUT)
        return self.asked[card][run]

    def run(self, *command, stdout=subprocess.PIPE):
        done = subprocess.run(
            command, env=self.env, cwd=self.home, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *command, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **streams}
        process = psutil.Popen(command, env=self.env, cwd=self.home, text=True, **streams)
        self.callback(stop, process)
        return process

    def driver(self, *arguments):
        return self.python, "-P", HERE / "driver.py", self.name, *map(str, arguments)

    def drive(self, *arguments):
        return json.loads(self.run(*self.driver(*arguments)))

    def release(self, widths):
        """Make layers of cards and let them start. Returns the monotonic time of that, and the cards in order."""
        return self.drive("graph", self.profile, *widths)

    def done(self):
        """The cards that its own database has as done."""
        with closing(sqlite3.connect(self.database)) as database:
            return {card for (card,) in database.execute("SELECT id FROM tasks WHERE status = 'done'")}

    def create(self):
        return json.loads(self.run(*self.kanban, "create", "A card", "--assignee", self.profile, "--json"))["id"]

    def warm_up(self, slots=SLOTS):
        """Start the gateway, and let it finish one card, so that nothing is loaded for the first time later."""
        card = self.create()
        self.start_gateway(slots)
        self.request_time(card)
        self.settle()
        return self

    def settle(self):
        until(lambda: not self.workers(), f"the workers of {self.name} to end", TIMEOUT)
        time.sleep(0.3)

    def processes(self):
        return [self.gateway, *self.gateway.children(recursive=True)]

    def fill(self, count):
        """Copy four sample cards and their events in SQL, up to `count`. Returns the Ready sample."""
        cards = self.drive("samples", self.profile)
        with closing(sqlite3.connect(self.database)) as database:
            database.executescript((HERE / "copies.sql").read_text() % {"count": count})
            for table, key, serial in self.tables:
                columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})") if row[1] != serial]
                values = ", ".join("copy" if column == key else f"t.{column}" for column in columns)
                source = f"copies CROSS JOIN {table} t ON t.{key} = json_extract(?, '$[' || sample || ']')"
                database.execute(
                    f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM {source}", [json.dumps(cards)]
                )
            database.commit()
        return cards[1]

    def client(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        return self.enter_context(httpx2.Client(base_url=url, headers=headers, timeout=TIMEOUT, trust_env=False))


class Peer(Side):
    """Another product. Its docstring says how it is set up, and is published."""

    def __init__(self):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit(f"{self.name} may contact outside hosts, so it runs only where there is just loopback: make bench")
        self.python = self.folder() / "bin" / "python"
        super().__init__()

    @classmethod
    def folder(cls):
        return PEERS / cls.name.lower()

    @classmethod
    def lacking(cls):
        """Why it cannot run here, or None."""
        if (cls.folder() / ".installed").exists():
            return None
        return f"It is not in {cls.folder()}. To install it: make peers PEER={cls.name.lower()}"

    @classmethod
    def version(cls):
        [found] = distributions(name=cls.package, path=[*map(str, cls.folder().glob("lib/*/site-packages"))])
        return found.version


def stop(process):
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        process.terminate()
        psutil.wait_procs([process], timeout=10)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()


class Crewboard(Side):
    name = "Crewboard"
    python, kanban, profile = sys.executable, (KANBAN,), "worker"
    tables = (("tasks", "id", "seq"), ("events", "task_id", "id"))

    def __init__(self):
        super().__init__()
        self.env["KANBAN_HOME"] = str(self.home)
        with Board(home=self.home) as board:
            board.profiles_create(self.profile, model="scripted", base_url=self.model.url)
            board.profiles_create("shell", command="kanban complete --summary Called")

    @property
    def database(self):
        return next(self.home.rglob("kanban.db"))

    def start_gateway(self, slots):
        self.gateway = self.start(KANBAN, "gateway", "run", "--max-workers", str(slots))

    def workers(self):
        with Board(home=self.home) as board:
            return [board.runs(card.id)[-1].worker_pid for card in board.list(status="running")]

    def shell_graph(self, widths):
        """Have shell workers do layers of cards. Returns the seconds from their release until each was done."""
        released, cards = self.drive("graph", "shell", *widths)
        released += time.time() - time.monotonic()
        with Board(home=self.home) as board:
            board.wait(cards[-1:], timeout=TIMEOUT)
            self.settle()
            # Exit code 0 would also complete a card, but not with this summary.
            assert all([run.summary for run in board.runs(card)] == ["Called"] for card in cards)
            completed = {card.id: card.completed_at for card in board.list(status="done")}
        return [completed[card] - released for card in cards]

    def dashboard(self):
        """Start it, and return a function that fetches the board."""
        link = self.start(KANBAN, "dashboard", "--port", "0", "--no-open", stdout=subprocess.PIPE).stdout.readline()
        url = httpx2.URL(link.split()[-1])
        http = self.client(f"http://{url.host}:{url.port}", url.params["token"])
        return lambda: http.get("/").raise_for_status()
