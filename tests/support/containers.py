"""Running a program as Docker would by default: with no new namespaces and no mounts.

python -m tests.support.containers PROGRAM...
"""

import errno
import os
import sys

from crewboard.processes.sandbox.warden import kernel, seccomp
from crewboard.processes.sandbox.warden.seccomp import ALLOW, FAIL, IF_ANY, IF_EQUAL, LOAD, RETURN

_CLONE = {"x86_64": 56, "aarch64": 220}
_DENIED = {"x86_64": (272, 308, 165, 155), "aarch64": (97, 268, 40, 41)}  # unshare, setns, mount, pivot_root
_DENIED_EVERYWHERE = (428, 429, 442, 438)  # open_tree, move_mount, mount_setattr, pidfd_getfd
_CLONE3 = 435
_NEW_NAMESPACES = 0x7E020000


def deny_namespaces():
    machine = os.uname().machine
    refuse = (RETURN, 0, 0, FAIL | errno.EPERM)
    code = [(LOAD, 0, 0, 0), (IF_EQUAL, 0, 1, _CLONE3), (RETURN, 0, 0, FAIL | errno.ENOSYS)]
    for number in (*_DENIED[machine], *_DENIED_EVERYWHERE):
        code += [(IF_EQUAL, 0, 1, number), refuse]
    code += [(IF_EQUAL, 0, 3, _CLONE[machine]), (LOAD, 0, 0, 16), (IF_ANY, 0, 1, _NEW_NAMESPACES), refuse]
    kernel.prctl(38, 1)  # no new privileges
    seccomp.load([*code, (RETURN, 0, 0, ALLOW)], 0)


if __name__ == "__main__":
    deny_namespaces()
    os.execvp(sys.argv[1], sys.argv[1:])
