"""A loopback network that a run's commands share, and that leads nowhere else. Only Linux's namespaces give one."""

import ctypes
import fcntl
import os
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack

from crewboard.domain.errors import Forbidden
from crewboard.processes.sandbox.warden.kernel import LIBC

_NS_GET_USERNS = 0xB701  # from Linux's headers


class Loopback:
    """The network that `maker` gives to the command after it. It lasts until `stack` closes."""

    def __init__(self, maker: Sequence[str], stack: ExitStack) -> None:
        holding = [*maker, "/bin/sh", "-c", "echo $$; read _"]
        with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as holder:
            assert holder.stdout
            pid = holder.stdout.readline()
            if not pid:
                raise Forbidden("This system refused to make a network for the run's commands.")
            network = os.open(f"/proc/{int(pid)}/ns/net", os.O_RDONLY)
        stack.callback(os.close, network)
        owner = fcntl.ioctl(network, _NS_GET_USERNS)
        stack.callback(os.close, owner)
        is_ours = os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user"))
        self._namespaces = [network] if is_ours else [owner, network]

    def join(self) -> None:
        """Join it, in a command's process before it executes."""
        for namespace in self._namespaces:
            if LIBC.setns(namespace, 0):
                raise OSError(ctypes.get_errno(), "The run's network cannot be joined.")
