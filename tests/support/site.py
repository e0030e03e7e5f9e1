"""A small web site on loopback, with a SearXNG-style search over its own pages.

Point a home at it with `search_engine = "searxng"` and `search_url = site.url`, and give the profile
`allow_hosts = [site.host]`.
"""

import json
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 365}


class Request(NamedTuple):
    path: str
    query: dict
    headers: dict
    body: bytes


class Reply(NamedTuple):
    body: object = ""  # text, bytes, or an iterator of bytes
    type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: tuple = ()


def redirect(url):
    return Reply(status=302, headers=(("Location", url),))


def as_json(value):
    return Reply(json.dumps(value), "application/json")


class Site:
    """`routes` maps a path to a Reply, or to a function from the Request to one."""

    def __init__(self):
        self.routes, self.requests, self._index = {"/search": self._search}, [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"

    def page(self, path, title, text, days_old=None):
        """Add an article that the search finds, and return its URL."""
        self.routes[path] = Reply(
            f"<!doctype html><html><head><title>{escape(title)}</title></head>"
            f"<body><main><h1>{escape(title)}</h1><p>{escape(text)}</p></main></body></html>"
        )
        published = None if days_old is None else (datetime.now() - timedelta(days_old)).isoformat()
        self._index.append({"url": self.url + path, "title": title, "content": text[:80], "publishedDate": published})
        return self.url + path

    def secure(self, context):
        """Speak TLS from now on."""
        accept = self._server.get_request
        self._server.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))

    def _search(self, request):
        if request.query.get("format") != "json":
            return Reply(status=403)
        words = request.query["q"].lower().split()
        found = [hit for hit in self._index if any(word in hit["title"].lower() for word in words)]
        if recent := request.query.get("time_range"):
            if recent not in _DAYS:
                return Reply(status=400)
            since = (datetime.now() - timedelta(_DAYS[recent])).isoformat()
            found = [hit for hit in found if (hit["publishedDate"] or "") >= since]
        return as_json({"results": found})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        site.requests.append(request := Request(url.path, dict(parse_qsl(url.query)), headers, body))
        reply = site.routes.get(url.path, Reply("No such page", status=404))
        reply = reply(request) if callable(reply) else reply
        data = reply.body.encode() if isinstance(reply.body, str) else reply.body
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (("Content-Type", reply.type), *reply.headers):
                self.send_header(name, value)
            self.end_headers()
            for chunk in [data] if isinstance(data, bytes) else data:
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def offer_products(site, board, prices):
    """A page for each product, and a researcher who can search for it and fetch it."""
    for name, price in prices.items():
        text = f"This page describes a product at more length than any extract of a search will show. {name}"
        site.page(f"/{name}", name, f"{text} costs {price} euros a month.")
    board.config_set("search_engine", "searxng")
    board.config_set("search_url", site.url)
    board.profiles_create("researcher", allow_hosts=site.host)
