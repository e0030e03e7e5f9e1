"""Real proxies on loopback: microsocks and tinyproxy.

Loopback is never proxied, so a test names its own server as one of `NAMES`. Only the proxy resolves those, from a
hosts file of its own, and it has no other resolver.
"""

import select
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import quote

from tests.support import needs

NAMES = [f"{name}.test" for name in ("model", "site", "other", "chat", "search", "mcp", "store")]
USER = "ada"
PASSWORD = "open-sesame-42"


class RealProxy:
    """`kind` is "socks" or "http". Put `url` in a variable such as all_proxy, and ask for `named(server.url)`."""

    def __init__(self, kind, folder, password=PASSWORD):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        scheme = "socks5" if kind == "socks" else "http"
        self.url = f"{scheme}://{USER}:{quote(password, safe='')}@127.0.0.1:{self.port}"
        folder.mkdir()
        self._folder = folder
        self._command = self._socks(password) if kind == "socks" else self._http(password)

    def _socks(self, password):
        program = needs.program("microsocks", "microsocks")
        return [program, "-i", "127.0.0.1", "-p", str(self.port), "-u", USER, "-P", password]

    def _http(self, password):
        settings = self._folder / "tinyproxy.conf"
        settings.write_text(f"Listen 127.0.0.1\nPort {self.port}\nBasicAuth {USER} {password}\nLogLevel Connect\n")
        return [needs.program("tinyproxy", "tinyproxy-bin"), "-d", "-c", str(settings)]

    @property
    def log(self):
        """What it has printed, which names the host and port of each connection."""
        return (self._folder / "log").read_text()

    def __enter__(self):
        (self._folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(NAMES)}\n")
        (self._folder / "nsswitch.conf").write_text("hosts: files\n")
        sandbox = [needs.program("bwrap", "bubblewrap"), "--dev-bind", "/", "/", "--die-with-parent", "--unshare-pid"]
        for name in ("hosts", "nsswitch.conf"):
            sandbox += ["--ro-bind", str(self._folder / name), f"/etc/{name}"]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen([*sandbox, *self._command], stdout=log, stderr=log)
        while not self._listens():
            assert self._process.poll() is None, self.log
            time.sleep(0.01)
        return self

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


@contextmanager
def closing_late(proxy):
    """Yield a URL for the proxy at which a client learns of a closed connection only by writing to it, as from afar."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", proxy.port)) as upstream, suppress(ConnectionError):
                other = {self.request: upstream, upstream: self.request}
                while True:
                    ready = select.select(other, [], [])[0][0]
                    data = ready.recv(65536)
                    if not data:
                        break
                    other[ready].sendall(data)
                self.request.recv(1)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield proxy.url.replace(f":{proxy.port}", f":{server.server_address[1]}")
        finally:
            server.shutdown()


def named(url, name="model.test"):
    """A loopback server's URL, under a name that only the proxies know."""
    return url.replace("127.0.0.1", name)
