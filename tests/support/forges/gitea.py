"""A real Gitea on loopback, and what people do on it."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx2

from tests.support import needs
from tests.support.cli import until

_INSTALLED = Path(__file__).parents[3] / ".venv/gitea/bin"
_PASSWORD = "correct-horse-1"
_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
DISABLE_GIT_HOOKS = true
[api]
MAX_RESPONSE_ITEMS = 3
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = error
"""


class Server:
    """Its users are "bot", who owns each repository and has the board's token, "wanda" and "stranger"."""

    def __init__(self):
        found = needs.program("gitea", "Gitea (micromamba create -p .venv/gitea -c conda-forge gitea)", [_INSTALLED])
        self._folder = Path(tempfile.mkdtemp(prefix="crewboard-gitea-"))
        program = shutil.copy(found, self._folder)  # the user that it runs as may not be able to reach the original
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        settings = self._folder / "app.ini"
        settings.write_text(_SETTINGS.format(port=port))
        user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._folder), "USER": user.pw_name}
        options = {"cwd": self._folder, "env": environment, "stdout": subprocess.DEVNULL}
        if os.getuid() == 0:  # it refuses to run as root
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self._folder, settings):
                os.chown(path, user.pw_uid, user.pw_gid)
        command = [program, "--config", settings, "--work-path", self._folder]
        subprocess.run([*command, "migrate"], check=True, **options)
        admin = ["--username", "boss", "--password", _PASSWORD, "--email", "boss@example.org", "--admin"]
        subprocess.run([*command, "admin", "user", "create", *admin], check=True, **options)
        self._process = subprocess.Popen([*command, "web"], **options)
        self.http = httpx2.Client(base_url=f"{self.url}/api/v1", trust_env=False, timeout=60)

    def add_users(self):
        until(self._is_up, "Gitea", 100)
        self.tokens = {name: self._add_user(name) for name in ("bot", "wanda", "stranger")}

    def _is_up(self):
        time.sleep(0.1)
        try:
            return self.http.get("/version").is_success
        except httpx2.TransportError:
            return False

    def _add_user(self, name):
        user = {"username": name, "email": f"{name}@example.org", "password": _PASSWORD, "must_change_password": False}
        self.http.post("/admin/users", json=user, auth=("boss", _PASSWORD)).raise_for_status()
        token = {"name": "test", "scopes": ["write:repository", "write:issue"]}
        return self.http.post(f"/users/{name}/tokens", json=token, auth=(name, _PASSWORD)).json()["sha1"]

    def repository(self):
        name = f"shop-{os.urandom(4).hex()}"
        repository = {"name": name, "default_branch": "main"}
        self.http.post("/user/repos", json=repository, auth=("bot", _PASSWORD)).raise_for_status()
        return Gitea(self, name)

    def close(self):
        self.http.close()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)


class Gitea:
    kind = "gitea"
    variable = "GITEA_TOKEN"

    def __init__(self, server, name):
        self._server = server
        self._name = name
        self.token = server.tokens["bot"]
        self.url = f"{server.url}/bot/{name}"
        self.push_url = self.url.replace("://", f"://wanda:{server.tokens['wanda']}@")
        self._do("PUT", "/collaborators/wanda", "bot", permission="write")
        self._label = self._do("POST", "/labels", "bot", name="Crew", color="#00aa00")["id"]

    def _send(self, method, path, by="wanda", **content):
        headers = {"Authorization": f"token {self._server.tokens[by]}"}
        return self._server.http.request(method, f"/repos/bot/{self._name}{path}", headers=headers, json=content)

    def _do(self, *arguments, **content):
        response = self._send(*arguments, **content)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def is_empty(self):
        """Gitea takes a push in after it has answered, and has no pull requests' routes until the first."""
        return self._do("GET", "")["empty"]

    def open_issue(self, title, body, by="wanda"):
        return self._do("POST", "/issues", by, title=title, body=body)["number"]

    def label(self, number):
        self._do("POST", f"/issues/{number}/labels", labels=[self._label])

    def edit(self, number, body, by):
        self._do("PATCH", f"/issues/{number}", by, body=body)

    def comment(self, number, text, by="wanda"):
        self._do("POST", f"/issues/{number}/comments", by, body=text)

    def comments(self, number):
        return [one["body"] for one in self._do("GET", f"/issues/{number}/comments")]

    def is_open(self, number):
        return self._do("GET", f"/issues/{number}")["state"] == "open"

    def pulls(self):
        return self._do("GET", "/pulls?state=all&sort=oldest")

    def review(self, number, text, path, by="wanda"):
        comments = [{"path": path, "body": text, "new_position": 1}]
        self._do("POST", f"/pulls/{number}/reviews", by, event="COMMENT", body="", comments=comments)

    def approve(self, number, text):
        self._do("POST", f"/pulls/{number}/reviews", event="APPROVED", body=text)

    def fail(self, commit, text):
        self._do("POST", f"/statuses/{commit}", state="failure", context="tests", description=text)

    def merge(self, number):
        until(lambda: self._do("GET", f"/pulls/{number}")["mergeable"], "Gitea to allow the merge", 60)
        until(lambda: self._send("POST", f"/pulls/{number}/merge", Do="merge").is_success, "the merge", 60)

    def close_issue(self, number):
        self._do("PATCH", f"/issues/{number}", state="closed")

    def close_pull(self, number):
        self._do("PATCH", f"/pulls/{number}", state="closed")
