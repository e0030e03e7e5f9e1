"""The `kanban` that a worker finds on its PATH. It hands a command to its supervisor, or else to the real program.

The supervisor has the code loaded already, so a call takes little more than Python's own start. This file runs as a
script with no site-packages, and imports only what is built in. `workers/bodies/command_calls.py` is the other side.
"""

import _socket  # `socket` takes longer to import than the whole call
import marshal
import os
import sys

LINE = "KANBAN_SUPERVISOR"  # the descriptor of a socket that the worker has inherited, and that socket's inode
TAKEN = b"+"  # sent before a command is carried out, so that none is done twice


def _ask_supervisor(words: list[str]) -> bytes:
    """Return all that the supervisor replies. That is nothing if it has not taken the command."""
    descriptor, _, inode = os.environ.get(LINE, "").partition(":")
    ours, theirs = _socket.socketpair()
    try:
        if not inode or os.fstat(int(descriptor)).st_ino != int(inode):  # a program in between has closed it
            return b""
        request = marshal.dumps((words, os.getcwd(), dict(os.environ)))
        reply_to = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, theirs.fileno().to_bytes(4, sys.byteorder))
        _socket.socket(fileno=os.dup(int(descriptor))).sendmsg([request], [reply_to])
    except OSError:  # also if the command is too long for one message
        return b""
    theirs.close()
    with open(ours.detach(), "rb") as reply:
        return reply.read()


def main(program: str, words: list[str]) -> None:
    reply = _ask_supervisor(words)
    if not reply:
        os.execv(program, [program, *words])
    try:
        code, output, errors = marshal.loads(reply.removeprefix(TAKEN))
    except (EOFError, ValueError):
        sys.exit("kanban: The run's supervisor stopped before it replied. The command may have taken effect.")
    for descriptor, text in ((1, output), (2, errors)):
        try:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(text)
        except BrokenPipeError:  # the reader has all that it wants
            continue
    os._exit(code)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
