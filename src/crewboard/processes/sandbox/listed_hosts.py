"""A sandbox whose only way out is a proxy that keeps to a list of hosts."""

import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from crewboard.network.host_proxy import HostProxy
from crewboard.processes.sandbox.back_ends import with_loopback
from crewboard.processes.sandbox.box import Sandbox

MOST_REFUSED = 20


def limited(
    box: Sandbox, stack: ExitStack, hosts: Sequence[str], private: Sequence[str], variables: Mapping[str, str]
) -> Sandbox:
    """Return the sandbox with these hosts as all of its network, until `stack` closes. See `HostProxy` for the rest."""

    def refuse(place: str) -> None:
        if place not in box.refused and len(box.refused) < MOST_REFUSED:
            box.refused.append(place)

    box = replace(box, network=False)
    box = with_loopback(box, stack) or box
    listener = stack.enter_context(_listen_inside(box.join_loopback) if box.join_loopback else _listen())
    port = listener.getsockname()[1]
    proxy = HostProxy(hosts, private, variables, refuse)
    stack.enter_context(proxy.serving(listener))
    return replace(box, proxy_port=port, environment={**box.environment, **proxy.environment(port)})


def _listen() -> socket.socket:
    return socket.create_server(("127.0.0.1", 0))


def _listen_inside(join: Callable[[], None]) -> socket.socket:
    """Return a socket that listens in the commands' network. It stays there, whichever process holds it."""
    ours, theirs = socket.socketpair()

    def hand_over() -> None:
        join()
        with _listen() as listener:
            socket.send_fds(theirs, [b"."], [listener.fileno()])

    with ours, theirs:
        subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=hand_over, env={}, check=True)
        _, (descriptor,), _, _ = socket.recv_fds(ours, 1, 1)
    listener = socket.socket(fileno=descriptor)
    listener.set_inheritable(False)
    return listener
