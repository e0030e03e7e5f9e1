"""A fake GitHub Enterprise Server with one repository, and what people do on it. Its git is real.

Its replies hold the fields that the board reads, as GitHub's REST API description has them. A page has three items.
"""

import base64
import hashlib
import itertools
import json
import os
import re
import subprocess
import threading
from collections import defaultdict
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.git import git

_API = "/api/v3/repos/bot/shop"
_PAGE = 3
_CLOSING = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)")


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class GitHub:
    kind = "github"
    variable = "GITHUB_TOKEN"

    def __init__(self, folder):
        self.token = "ghp_" + os.urandom(18).hex()
        self.folder = folder
        self.push_url = folder / "bot/shop"
        self.push_url.mkdir(parents=True)
        git(self.push_url, "init", "-q", "--bare", "-b", "main")
        self.issues = {}
        self.requests = []  # the method, path and status of each one to the API
        self.fault = lambda method, path: None  # or the status, content and headers to answer with
        self._lists = defaultdict(list)  # by path
        self._logs = {}
        self._ids = itertools.count(1000)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"github": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/bot/shop"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _add(self, place, by=None, **fields):
        item = {"id": next(self._ids), **({"user": {"login": by}} if by else {}), **fields}
        self._lists[place].append(item)
        return item

    def open_issue(self, title, body, by="wanda", **more):
        number = len(self.issues) + 1
        fields = {"html_url": f"{self.url}/issues/{number}", "state": "open", "labels": [], "updated_at": _now()}
        self.issues[number] = self._add("/issues", by, number=number, title=title, body=body, **fields, **more)
        return number

    def label(self, number, by="wanda"):
        label = {"name": "Crew"}
        now = _now()
        self._add(f"/issues/{number}/events", event="labeled", actor={"login": by}, label=label, created_at=now)
        self.issues[number].update(labels=[label], updated_at=now)

    def edit(self, number, body, by):
        self.issues[number].update(body=body, updated_at=_now())

    def comment(self, number, text, by="wanda"):
        self.issues[number]["updated_at"] = _now()
        return self._add(f"/issues/{number}/comments", by, body=text)

    def is_empty(self):
        return not git(self.push_url, "for-each-ref")

    def comments(self, number):
        return [one["body"] for one in self._lists[f"/issues/{number}/comments"]]

    def is_open(self, number):
        return self.issues[number]["state"] == "open"

    def pulls(self):
        return [self._pull(pull["number"]) for pull in self._lists["/pulls"]]

    def _pull(self, number):
        pull = next(one for one in self._lists["/pulls"] if one["number"] == number)
        if self.is_open(number):
            pull["head"]["sha"] = git(self.push_url, "rev-parse", pull["head"]["ref"])
        return {**pull, **{name: self.issues[number][name] for name in ("state", "title", "body")}}

    def review(self, number, text, path, by="wanda", state="COMMENTED"):
        review = self._add(f"/pulls/{number}/reviews", by, state=state, body="")
        self._add(f"/pulls/{number}/comments", by, body=text, path=path, line=1, pull_request_review_id=review["id"])

    def approve(self, number, text):
        self._add(f"/pulls/{number}/reviews", "wanda", state="APPROVED", body=text)

    def fail(self, commit, text):
        output = {"title": None, "summary": None, "text": None}
        fields = {"name": "tests", "conclusion": "failure", "html_url": self.url, "app": {"slug": "github-actions"}}
        self._logs[self._add(f"/commits/{commit}/check-runs", output=output, **fields)["id"]] = text

    def merge(self, number):
        pull = self._pull(number)
        head = pull["head"]["sha"]
        said = pull["body"] + git(self.push_url, "log", "--format=%B", f"main..{head}")
        tree = git(self.push_url, "merge-tree", "--write-tree", "main", head)
        commit = git(self.push_url, "commit-tree", tree, "-p", "main", "-p", head, "-m", "Merge")
        git(self.push_url, "update-ref", "refs/heads/main", commit)
        stored = next(one for one in self._lists["/pulls"] if one["number"] == number)
        stored.update(merged_at=_now(), merge_commit_sha=commit)
        for closed in {number, *map(int, _CLOSING.findall(said))} & self.issues.keys():
            self.issues[closed]["state"] = "closed"

    def close_pull(self, number):
        self.issues[number]["state"] = "closed"

    close_issue = close_pull

    def answer(self, method, path, query, sent):
        """Return the status and content of the reply to a request that has the token."""

        def page(items):
            start = (int(query.get("page", 1)) - 1) * _PAGE
            return items[start : start + _PAGE]

        match method, path.split("/")[1:]:
            case "GET", []:
                return 200, {"permissions": {"admin": False, "push": True, "pull": True}}
            case "GET", ["collaborators", name, "permission"]:
                return 200, {"permission": "write" if name in ("bot", "wanda") else "read"}
            case "GET", ["issues"]:
                return 200, page([one for one in self._lists[path][::-1] if one["labels"] and one["state"] == "open"])
            case "GET", ["issues", number]:
                return 200, self.issues[int(number)]
            case "GET", ["pulls"]:
                return 200, [one for one in self.pulls() if f"bot:{one['head']['ref']}" == query["head"]]
            case "GET", ["pulls", number]:
                return 200, self._pull(int(number))
            case "GET", ["commits", _, "status"]:
                return 200, {"statuses": page(self._lists[path])}
            case "GET", ["commits", _, "check-runs"]:
                return 200, {"check_runs": page(self._lists[path])}
            case "GET", ["issues", _, "comments" | "events"] | ["pulls", _, "comments" | "reviews"]:
                return 200, page(self._lists[path])
            case "POST", ["issues", number, "comments"]:
                return 201, self.comment(int(number), sent["body"], "bot")
            case "POST", ["pulls"]:
                return self._open_pull(sent)
            case "PATCH", ["issues" | "pulls" as kind, number]:
                self.issues[int(number)]["state"] = sent["state"]
                return self.answer("GET", f"/{kind}/{number}", query, None)
        return 404, {"message": "Not Found"}

    def _open_pull(self, sent):
        if any(one["head"]["ref"] == sent["head"] and one["state"] == "open" for one in self.pulls()):
            return 422, {"message": "Validation Failed"}
        number = self.open_issue(sent["title"], sent["body"], "bot", pull_request={"url": self.url})
        fields = {"html_url": f"{self.url}/pull/{number}", "merged_at": None, "merge_commit_sha": None}
        self._add("/pulls", "bot", number=number, head={"ref": sent["head"]}, **fields)
        return 201, self._pull(number)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path.startswith(_API):
            self._api(url.path.removeprefix(_API), dict(parse_qsl(url.query)), json.loads(sent or "null"))
        elif url.path.startswith("/logs/"):
            self._reply(200, self.github._logs[int(url.path.split("/")[-1])].encode(), {})
        else:
            self._git(url, sent)

    do_POST = do_PATCH = do_GET

    def _api(self, path, query, sent):
        github = self.github
        headers = {}
        if self.headers["Authorization"] != f"Bearer {github.token}":
            status, content = 401, {"message": "Bad credentials"}
        elif fault := github.fault(self.command, path):
            status, content, headers = fault
        elif path.startswith("/actions/jobs/"):
            status, content, headers = 302, None, {"Location": f"/logs/{path.split('/')[3]}"}
        else:
            status, content = github.answer(self.command, path, query, sent)
        body = json.dumps(content).encode()
        if (self.command, status) == ("GET", 200):
            headers = {"ETag": f'W/"{hashlib.sha256(body).hexdigest()}"'}
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        github.requests.append((self.command, path, status))
        self._reply(status, body, headers)

    def _git(self, url, sent):
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login.partition(":")[2] != self.github.token:
            self._reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
            return
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.github.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "bot",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=sent, env=environment)
        head, _, body = output.partition(b"\r\n\r\n")
        self._reply(200, body, dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def _reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
