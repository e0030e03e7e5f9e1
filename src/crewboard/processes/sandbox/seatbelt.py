"""Confining a command with sandbox-exec, on macOS."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

from crewboard.processes.sandbox import rules, unprivileged
from crewboard.processes.sandbox.box import Sandbox, Wrapper
from crewboard.processes.sandbox.rules import SYSTEM

NAME = "sandbox-exec"
_MACOS = ("/System/Library", "/System/Volumes/Preboot", "/Library", "/Applications", "/var/db", "/var/select")
_SEATBELT = "/usr/bin/sandbox-exec"


def wrapper(box: Sandbox, stack: ExitStack) -> Wrapper:
    templates = {
        "read": "(allow file-read* {0}) (deny file-write* {0})",
        "hide": "(deny file-read-data {0})",
        "write": "(allow file-read* file-write* {0})",
    }
    policy = [Path(__file__).with_suffix(".sb").read_text()]
    allowed = rules.of(box, (*SYSTEM, *_MACOS))
    private = [(file, "hide") for folder in allowed.public for file in unprivileged.private_below(folder)]
    for path, access in sorted([*private, *allowed.paths], key=lambda rule: len(rule[0].parts)):
        place = f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
        policy.append(templates[access].format(place))
    if box.proxy_port:
        policy.append(f'(allow network-outbound (remote tcp "localhost:{box.proxy_port}"))')
    return Wrapper([_SEATBELT, "-D", f"NETWORK={box.network}", "-p", "\n".join(policy)])


def trouble() -> str | None:
    return None if os.path.exists(_SEATBELT) else f"there is no {_SEATBELT}"


def with_loopback(box: Sandbox, stack: ExitStack) -> Sandbox | None:
    return None
