"""A job's web site on loopback, with a search that answers as SearXNG does."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypeVar
from urllib.parse import parse_qsl, urlsplit

Server = TypeVar("Server", bound=ThreadingHTTPServer)


@contextmanager
def serving(server: Server) -> Iterator[Server]:
    """Serve in a thread until the block ends."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Site(ThreadingHTTPServer):
    def __init__(self, pages: dict[str, tuple[str, str]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = pages
        self.fetched: list[str] = []
        self.host = f"127.0.0.1:{self.server_port}"
        self.on_first_visit: Callable[[], object] | None = None
        self._visiting = threading.Lock()

    def note_visit(self) -> None:
        """Call `on_first_visit` once. No visitor is answered before it has returned."""
        with self._visiting:
            if self.on_first_visit:
                self.on_first_visit()
            self.on_first_visit = None

    def search(self, query: str) -> list[dict[str, str]]:
        """Return the pages that share a word with the query, the best first. An extract is one sentence."""
        wanted = _words(query)
        scores = {path: len(wanted & _words(" ".join(page))) for path, page in self.pages.items()}
        hits = []
        for path in sorted(scores, key=lambda path: -scores[path]):
            title, text = self.pages[path]
            if scores[path]:
                hits.append({"url": f"http://{self.host}{path}", "title": title, "content": text.partition(". ")[0]})
        return hits


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", text.lower()))


class _Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        self.server.note_visit()
        url = urlsplit(self.path)
        if url.path == "/search":
            query = dict(parse_qsl(url.query)).get("q", "")
            self._send("application/json", json.dumps({"results": self.server.search(query)}))
            return
        self.server.fetched.append(url.path)
        if url.path not in self.server.pages:
            self.send_error(404)
            return
        title, text = map(escape, self.server.pages[url.path])
        page = (
            f"<html><head><title>{title}</title></head><body><main><h1>{title}</h1><p>{text}</p></main></body></html>"
        )
        self._send("text/html; charset=utf-8", page)

    def _send(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
