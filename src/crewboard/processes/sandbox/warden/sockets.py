"""The sockets of a command that has no network. It reaches the run's own servers, and nothing else.

The warden makes each socket, tied to the loopback device, and keeps a copy with which to connect it.
"""

import errno
import ipaddress
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

from crewboard.processes.sandbox.warden import kernel
from crewboard.processes.sandbox.warden.calls import Answer, Call, Handler, signed

_COPIES = 512  # of sockets that are not yet bound or connected
_LISTENING = "0A"
_copies: dict[int, socket.socket] = {}
_lock = threading.Lock()


def _make(call: Call, family: int, kind: int, protocol: int, *_: int) -> Answer:
    family, kind, protocol = map(signed, (family, kind, protocol))
    is_known = family in (socket.AF_INET, socket.AF_INET6, socket.AF_UNIX) and protocol in (0, socket.IPPROTO_TCP)
    if not is_known or kind & 0xF != socket.SOCK_STREAM:
        raise kernel.error(errno.EACCES)
    made = socket.socket(family, kind, protocol)
    if family != socket.AF_UNIX:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")  # undoing this takes a capability
    given = os.dup(made.fileno())
    call.stack.callback(os.close, given)
    with _lock:
        _copies[os.fstat(given).st_ino] = made
        if len(_copies) > _COPIES:
            _copies.pop(next(iter(_copies))).close()
    return call.give(given, kind)


def _take(call: Call, descriptor: int) -> tuple[int, socket.socket | None]:
    """Return the inode of the caller's socket, and the warden's copy of it, which is closed after this call."""
    inode = os.stat(call.path(descriptor, "")).st_ino
    with _lock:
        copy = _copies.pop(inode, None)
    return inode, call.stack.enter_context(copy) if copy else None


def _bind(call: Call, descriptor: int, *_: int) -> Answer:
    inode, copy = _take(call, descriptor)
    if copy:
        Path(call.plan.servers, str(inode)).touch(0o600)
    return Answer.PASS


def _connect(call: Call, descriptor: int, pointer: int, size: int, *_: int) -> None:
    address = call.read(pointer, min(signed(size), 128))
    inode, copy = _take(call, descriptor)
    if not copy:  # some programs connect again, to learn how the first try went
        raise kernel.error(errno.EISCONN if any(row[9] == str(inode) for row in _table()) else errno.ECONNREFUSED)
    if copy.family == socket.AF_UNIX:
        name = os.fsdecode(address[2:].partition(b"\0")[0])
        if not name:
            raise kernel.error(errno.ECONNREFUSED)
        address = address[:2] + call.pin_writable(call.path(kernel.AT_FDCWD, name)).encode()
    else:
        _require_own_server(call, copy.family, address)
    kernel.checked(kernel.LIBC.connect(copy.fileno(), address, len(address)))


def _require_own_server(call: Call, family: int, address: bytes) -> None:
    host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
    host = getattr(host, "ipv4_mapped", None) or host
    if not host.is_loopback and not host.is_unspecified:
        raise kernel.error(errno.ENETUNREACH)
    if int.from_bytes(address[2:4]) == call.plan.proxy_port and str(host) == "127.0.0.1":
        return
    port = f":{address[2:4].hex().upper()}"
    servers = {row[9] for row in _table() if row[3] == _LISTENING and row[1].endswith(port)}
    if not servers or not all(Path(call.plan.servers, inode).exists() for inode in servers):
        raise kernel.error(errno.ECONNREFUSED)


def _table() -> list[list[str]]:
    """Return the machine's TCP sockets."""
    rows = []
    for name in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):
            rows += [line.split() for line in Path("/proc/net", name).read_text().splitlines()[1:]]
    return rows


HANDLERS: dict[str, Handler] = {"socket": _make, "bind": _bind, "listen": _bind, "connect": _connect}
