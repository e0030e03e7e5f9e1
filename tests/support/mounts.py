"""A mount namespace for a test, so that it can fill a small disk or add to /opt and leave the machine as it is."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

import pytest

_CLONE_NEWNS = 0x20000


@contextmanager
def own_mounts():
    """Move this thread, and what it starts, to a new namespace. Yields a function that mounts a tmpfs there."""
    libc = ctypes.CDLL(None)
    if not os.path.exists("/proc/thread-self/ns/mnt"):
        pytest.skip("Only Linux has mount namespaces.")
    folder = os.getcwd()
    with open("/proc/thread-self/ns/mnt") as before:
        if libc.unshare(_CLONE_NEWNS):
            pytest.skip("A mount namespace needs root, with CAP_SYS_ADMIN.")
        try:
            subprocess.run(["mount", "--make-rprivate", "/"], check=True)
            yield _mount_tmpfs
        finally:
            libc.unshare(_CLONE_NEWNS)  # a thread that the test started may share this one's root, which setns refuses
            assert libc.setns(before.fileno(), _CLONE_NEWNS) == 0
            os.chdir(folder)


def _mount_tmpfs(folder, options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)
