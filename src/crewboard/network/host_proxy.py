"""An HTTP proxy that lets confined commands reach a list of hosts, under the address rule and by the user's route."""

import asyncio
import base64
import secrets
import socket
import threading
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import urlsplit

from crewboard.domain import host_lists
from crewboard.domain.errors import CrewboardError, Forbidden, Invalid
from crewboard.domain.host_lists import Entry
from crewboard.network import addresses
from crewboard.network.guard import Relay

CONNECTIONS = 256
_HEAD_SECONDS = 30
_OWN_HOSTS = ("localhost", "127.0.0.1", "::1")
_NOT_PASSED_ON = {"connection", "host", "keep-alive", "proxy-authorization", "proxy-connection"}


class HostProxy(Relay):
    """`refuse` is told of each place that is not among `hosts`. `private` is what the address rule is to allow."""

    def __init__(
        self, hosts: Sequence[str], private: Sequence[str], variables: Mapping[str, str], refuse: Callable[[str], None]
    ) -> None:
        self._entries = [host_lists.parse(one) for one in hosts]
        # Whoever owns a public name chooses its address, so listing one opens no private address.
        local = [str(one) for one in self._entries if not addresses.is_public_name(one.host)]
        super().__init__([*private, *local], variables)
        self._refuse = refuse
        self._login = f"run:{secrets.token_hex(16)}"  # the port may be open to the machine's other users

    def environment(self, port: int) -> dict[str, str]:
        """Return the variables that lead programs here. They reach their own servers directly."""
        url = f"http://{self._login}@127.0.0.1:{port}"
        listed = {one.host for one in self._entries}
        direct = ",".join(host for host in _OWN_HOSTS if host not in listed)
        chosen = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": direct}
        return chosen | {name.upper(): value for name, value in chosen.items()} | {"NODE_USE_ENV_PROXY": "1"}

    @contextmanager
    def serving(self, listener: socket.socket) -> Iterator[None]:
        """Answer on `listener`, in a thread."""
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        server = asyncio.run_coroutine_threadsafe(asyncio.start_server(self._accept, sock=listener), loop).result()
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(self._close(server), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    async def _converse(self, reader: StreamReader, writer: StreamWriter) -> None:
        if len(self._relays) > CONNECTIONS:
            writer.write(_refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"The limit is {CONNECTIONS} connections at once."))
            return
        try:
            await self._answer(reader, writer)
        except (Invalid, ValueError, asyncio.LimitOverrunError):
            writer.write(_refusal(HTTPStatus.BAD_REQUEST, "This is no request for an HTTP proxy."))
        except Forbidden as error:
            writer.write(_refusal(HTTPStatus.FORBIDDEN, str(error)))
        except CrewboardError as error:
            writer.write(_refusal(HTTPStatus.BAD_GATEWAY, str(error)))

    async def _answer(self, reader: StreamReader, writer: StreamWriter) -> None:
        head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _HEAD_SECONDS)
        request, *headers = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
        method, target, version = request.split(" ")
        if not any(map(self._logs_in, headers)):
            writer.write(_refusal(HTTPStatus.PROXY_AUTHENTICATION_REQUIRED, "Use the login in $HTTPS_PROXY."))
        elif method == "CONNECT":
            await self._relay(*self._listed(target, addresses.TLS_PORT), reader, writer, b"HTTP/1.1 200 OK\r\n\r\n")
        elif (url := urlsplit(target)).scheme == "http":
            authority = url.netloc.rpartition("@")[2]
            path = (url.path or "/") + (f"?{url.query}" if url.query else "")
            kept = [line for line in headers if line.partition(":")[0].lower() not in _NOT_PASSED_ON]
            # The connection is closed after one request, since the client's next may be for another host.
            lines = [f"{method} {path} {version}", f"Host: {authority}", *kept, "Connection: close", "", ""]
            await self._forward(*self._listed(authority, 80), reader, writer, "\r\n".join(lines).encode("latin-1"))
        else:
            raise Invalid(target)

    def _logs_in(self, header: str) -> bool:
        name, _, value = header.partition(":")
        given = value.strip().rpartition(" ")[2].encode()
        expected = base64.b64encode(self._login.encode())
        return name.lower() == "proxy-authorization" and secrets.compare_digest(given, expected)

    def _listed(self, authority: str, usual_port: int) -> tuple[str, int]:
        """Return the host and port, or refuse. A refused name is not even looked up, as that too would send it out."""
        asked = host_lists.parse(authority)
        if asked.is_pattern:
            raise Invalid(authority)
        port = asked.port or usual_port
        place = Entry(asked.host, port)
        if not any(one.covers(place) for one in self._entries):
            self._refuse(str(place))
            raise Forbidden(f"{place} is not on the list of hosts.")
        return place.host, port


def _refusal(status: HTTPStatus, why: str) -> bytes:
    """Return a whole response. Most programs show only its first line, so that has the cause too."""
    body = f"{why}\n".encode()
    lines = [
        f"HTTP/1.1 {status.value} {' '.join(why.split())}",
        "Content-Type: text/plain; charset=utf-8",
        f"Content-Length: {len(body)}",
        "Connection: close",
    ]
    if status is HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        lines.append('Proxy-Authenticate: Basic realm="sandbox"')
    return "\r\n".join([*lines, "", ""]).encode("ascii", errors="replace") + body
