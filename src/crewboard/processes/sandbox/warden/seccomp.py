"""The filter that refuses a command's system calls, or passes them to the warden."""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterable, Mapping

from crewboard.processes.sandbox.warden import kernel

# Each call's number on x86-64 and on ARM64, which lacks the oldest.
_TABLE: dict[str, tuple[int, int | None]] = {
    "open": (2, None), "creat": (85, None), "openat": (257, 56),
    "mkdir": (83, None), "mkdirat": (258, 34), "rmdir": (84, None), "unlink": (87, None), "unlinkat": (263, 35),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276),
    "link": (86, None), "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "socket": (41, 198), "socketpair": (53, 199), "connect": (42, 203), "bind": (49, 200), "listen": (50, 201),
    "sendto": (44, 206), "sendmsg": (46, 211), "sendmmsg": (307, 269),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240), "prlimit64": (302, 261),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "sched_setaffinity": (203, 122), "sched_setattr": (314, 274),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "mq_open": (240, 180), "mq_unlink": (241, 181), "add_key": (248, 217), "request_key": (249, 218),
    "keyctl": (250, 219), "io_uring_setup": (425, 425), "bpf": (321, 280), "perf_event_open": (298, 241),
    "syslog": (103, 116), "ioctl": (16, 29), "fcntl": (72, 25), "seccomp": (317, 277),
}  # fmt: skip
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # the column above, and the kernel's name for it
_FIRST_UNKNOWN = 463  # from here on are new ways to change a file's attributes, and calls that do not exist yet
_ABSENT = (
    "shmget shmat shmctl semget semop semctl semtimedop msgget msgsnd msgrcv msgctl mq_open mq_unlink add_key "
    "request_key keyctl io_uring_setup bpf perf_event_open syslog pidfd_send_signal utime utimes futimesat"
)
_ATTRIBUTES = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
# These name who gets a socket's signals, type into a terminal, or set a file's flags, version or verity.
_IOCTLS = (0x8901, 0x8902, 0x5412, 0x40086602, 0x401C5820, 0x40087602, 0x40806685)
_F_SETOWN, _F_SETOWN_EX = 8, 15
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_FAST_OPEN = 0x20000000  # a flag with which sending also connects
_LISTEN_AND_WAIT = 8 | 32

LOAD, AND, IF_EQUAL, IF_AT_LEAST, IF_ANY, RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
ALLOW, _ASK, FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
Code = list[tuple[int, int, int, int]]


def numbers() -> dict[str, int]:
    column = MACHINES[os.uname().machine][0]
    return {name: number for name, row in _TABLE.items() if (number := row[column]) is not None}


def install(asked: Iterable[str], network: bool, socket_files: bool) -> int:
    """Filter this process and all that it starts. Return the descriptor on which the `asked` calls arrive."""
    refused = _answer(FAIL | errno.EACCES)
    allowed = _answer(ALLOW)
    ask = _answer(_ASK)
    rules = dict.fromkeys(asked, ask)
    rules |= dict.fromkeys(_ABSENT.split(), _answer(FAIL | errno.ENOSYS))
    rules |= dict.fromkeys(_ATTRIBUTES.split(), _answer(FAIL | errno.ENOTSUP))
    rules["open"] = _if_flag(1, _WRITING, ask) + allowed
    rules["openat"] = _if_flag(2, _WRITING, ask) + allowed
    rules["ioctl"] = _if_among(1, _IOCTLS, refused) + allowed
    rules["fcntl"] = _if_among(1, [_F_SETOWN], ask) + _if_among(1, [_F_SETOWN_EX], refused) + allowed
    rules["prlimit64"] = _if_among(0, [0], allowed) + ask
    streams = _if_among(1, [socket.SOCK_STREAM, socket.SOCK_SEQPACKET], allowed, mask=0xF) + refused
    rules["socketpair"] = _if_among(0, [socket.AF_UNIX], streams) + refused  # a datagram can be sent to any address
    families = [socket.AF_INET, socket.AF_INET6, *([socket.AF_UNIX] if socket_files else [])]
    routes = _if_among(0, [socket.AF_NETLINK], _if_among(2, [socket.NETLINK_ROUTE], allowed) + refused)
    rules["socket"] = routes + (_if_among(0, families, allowed) + refused if network else ask)
    if not network:
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            rules[name] = _if_flag(flags, _FAST_OPEN, refused) + allowed
    return load(_program(rules), _LISTEN_AND_WAIT)


def load(code: Code, flags: int) -> int:
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in code))
    return kernel.call(numbers()["seccomp"], 1, flags, struct.pack("HP", len(code), ctypes.addressof(program)))


def _program(rules: Mapping[str, Code]) -> Code:
    absent = _answer(FAIL | errno.ENOSYS)
    code = [(LOAD, 0, 0, 4), (IF_EQUAL, 1, 0, MACHINES[os.uname().machine][1]), *absent]
    code += [(LOAD, 0, 0, 0), (IF_AT_LEAST, 0, 1, _FIRST_UNKNOWN), *absent]
    for name, number in numbers().items():
        if name in rules:
            code += [(IF_EQUAL, 0, len(rules[name]), number), *rules[name]]
    return code + _answer(ALLOW)


def _answer(action: int) -> Code:
    return [(RETURN, 0, 0, action)]


def _if_flag(argument: int, flags: int, then: Code) -> Code:
    return [(LOAD, 0, 0, 16 + 8 * argument), (IF_ANY, 0, len(then), flags), *then]


def _if_among(argument: int, values: Iterable[int], then: Code, mask: int = 0xFFFFFFFF) -> Code:
    code = []
    for value in values:
        code += [(LOAD, 0, 0, 16 + 8 * argument), (AND, 0, 0, mask), (IF_EQUAL, 0, len(then), value), *then]
    return code
