"""System calls that Python does not wrap. The numbers are from Linux's headers."""

import ctypes
import os

LIBC = ctypes.CDLL(None, use_errno=True)
AT_FDCWD = -100
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522


def call(number: int, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in (number, *arguments)]
    return checked(LIBC.syscall(*words))


def checked(result: int) -> int:
    if result < 0:
        raise error(ctypes.get_errno())
    return result


def error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def prctl(option: int, value: int) -> None:
    checked(LIBC.prctl(*map(ctypes.c_ulong, (option, value, 0, 0, 0))))


def drop_privileges() -> None:
    """Give up every capability, and the means to gain one by running a program."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    checked(LIBC.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), bytes(24)))
