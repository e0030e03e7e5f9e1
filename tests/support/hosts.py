"""A file server on loopback, for confined commands to reach through their list of hosts."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Files(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append((self.path, dict(self.headers)))

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, address="127.0.0.2"):
    """Yield a server with `place`, `url` and `requests`. Inside a sandbox, 127.0.0.1 is the commands' own."""
    folder.mkdir(exist_ok=True)
    (folder / "hello").write_text("hello\n")
    with ThreadingHTTPServer((address, 0), partial(_Files, directory=folder)) as server:
        server.requests = []
        server.place = f"{address}:{server.server_port}"
        server.url = f"http://{server.place}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
