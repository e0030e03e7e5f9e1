"""Starting a confined program, and running a shell command with bounds on its time and output."""

import os
import re
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from crewboard.domain import encodings
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.processes.sandbox import back_ends
from crewboard.processes.sandbox.box import Sandbox, Wrapper

COMMAND_BYTES = 100_000  # the kernel takes 128 KB in one argument
SEAM = 16_384  # kept beyond the limit until secrets are masked, so that no cut leaves half of one
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,30}m")
_COLOUR_BYTES = 33


class Launch(NamedTuple):
    """How to start a confined program: in the workspace, in a new session, and from a thread that outlives it."""

    arguments: list[str]
    prepare: Callable[[], None] | None  # the `preexec_fn`
    environment: dict[str, str]


class Result(NamedTuple):
    code: int | None  # None when it was stopped at its time limit
    output: str  # standard output and error, interleaved


def run(box: Sandbox, command: str, *, seconds: float, limit: int = 20_000, mask: Callable[[str], str] = str) -> Result:
    """Run `command` in the workspace, and end what it leaves running. Keeps `limit` characters, from both ends."""
    room = 4 * limit + SEAM
    kept = bytearray()
    with started(box, command) as process:
        deadline = time.monotonic() + seconds
        for chunk in output(process, until=lambda: time.monotonic() >= deadline):
            gather(kept, chunk)
            del kept[room:-room]
        code = process.poll()
    text = as_text(kept, mask)
    if len(text) > limit:
        text = f"{text[: limit // 2]}\n[The middle of the output is left out.]\n{text[-limit // 2 :]}"
    return Result(code, text)


def launch(box: Sandbox, program: Sequence[str], stack: ExitStack) -> Launch:
    """Return how to start `program` confined, once, on pipes of the caller's. Close `stack` when it has ended."""
    wrapper = back_ends.in_use().wrapper(box, stack) if box.confined else Wrapper()
    environment = {**box.environment, "HOME": str(box.temporary), "TMPDIR": str(box.temporary)}
    return Launch([*wrapper.arguments, *program], wrapper.prepare, environment)


@contextmanager
def started(box: Sandbox, command: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Start `command` in the workspace. On leaving, end it and what it has left running."""
    if "\0" in command:
        raise Invalid("A command cannot hold a NUL character.")
    script = command.encode(errors="replace")
    if len(script) > COMMAND_BYTES:
        raise TooLarge(f"The limit for a command is {COMMAND_BYTES:,} bytes. Put it in a file, and run that.")
    with ExitStack() as stack, _execute(box, script, stack) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _execute(box: Sandbox, script: bytes, stack: ExitStack) -> "subprocess.Popen[bytes]":
    shell = shutil.which("bash", path=os.defpath) or "/bin/sh"
    how = launch(box, [shell, "-c", os.fsdecode(script)], stack)
    return subprocess.Popen(
        how.arguments,
        preexec_fn=how.prepare,  # it makes system calls only, and takes no lock
        cwd=box.workspace,
        env=how.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def output(process: "subprocess.Popen[bytes]", until: Callable[[], bool]) -> Iterator[bytes]:
    """Yield what it writes, until it exits or `until` says so."""
    assert process.stdout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while not until():
            if not selector.select(0.1):
                if process.poll() is not None and not selector.select(0):  # a background process holds the pipe
                    return
            elif chunk := os.read(process.stdout.fileno(), 65_536):
                yield chunk
            else:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                    return


def gather(kept: bytearray, chunk: bytes) -> None:
    """Add output without its colours, which can take more room than the words. One may have begun in the last chunk."""
    kept[-_COLOUR_BYTES:] = _COLOUR.sub(b"", kept[-_COLOUR_BYTES:] + chunk)


def as_text(written: bytearray, mask: Callable[[str], str] = str) -> str:
    """Return a program's output as masked text."""
    try:
        text = written.decode()
    except UnicodeDecodeError:
        # Masked first too: in GBK, a stray byte would join a secret's first letter, and the rest would show.
        masked = mask(written.decode(errors="surrogateescape"))
        text = encodings.decode_output(masked.encode(errors="surrogateescape"))
    return mask(text.replace("\0", "\ufffd"))
