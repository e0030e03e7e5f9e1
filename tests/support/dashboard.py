"""A real `kanban dashboard` on loopback."""

import subprocess
from urllib.parse import parse_qs, urlsplit

import httpx2


class Dashboard:
    def __init__(self, kanban, stderr=None):
        self._kanban, self._stderr = kanban, stderr
        self.start(0)
        parts = urlsplit(self.link)
        self.port, self.url, self.token = parts.port, f"http://{parts.netloc}", parse_qs(parts.query)["token"][0]
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def start(self, port=None):
        arguments = ("--port", self.port if port is None else port, "--no-open")
        streams = {"stdout": subprocess.PIPE, "stderr": self._stderr}
        self.process = self._kanban.start("dashboard", *arguments, **streams, text=True)
        self.link = self.process.stdout.readline().split()[-1]

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def restart(self):
        self.stop()
        self.start()
