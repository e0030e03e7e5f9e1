"""Checks of a profile's coding agent: its program, a handshake and its login."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from crewboard.access.session import Session
from crewboard.domain.errors import Invalid
from crewboard.processes import sandbox
from crewboard.processes.environment import common_environment
from crewboard.profiles.presets import Preset
from crewboard.profiles.profile import Profile
from crewboard.services import project_checkouts
from crewboard.services.coding_agents import logins, programs
from crewboard.services.doctor.findings import Finding, Findings, guarded

_HELLO = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1, "clientCapabilities": {}}}
_HANDSHAKE_SECONDS = 60


def check(session: Session, profile: Profile, preset: Preset, theirs: Mapping[str, str]) -> Findings:
    """`theirs` are the dispatcher's variables, which show only whether one is set."""
    variables = session.current.variables
    subject = f"profile {profile.name}"
    yield from guarded(subject, _check_program(session, profile, preset, common_environment(variables)))
    if not logins.exists(preset, variables, [name for name in profile.env if theirs.get(name)]):
        message = f"{preset.title} has no login: there is no {preset.users_file(preset.login, variables)}."
        fix = (
            f"Log in with `{preset.log_in}`, or pass a key: kanban profiles edit {profile.name} --env {preset.keys[0]}"
        )
        yield Finding("problem", subject, message, fix)


def _check_program(session: Session, profile: Profile, preset: Preset, environment: Mapping[str, str]) -> Findings:
    """Start the agent in an empty sandbox, with no network and no login, and see that it speaks ACP."""
    installed = programs.find(preset, environment["PATH"])
    with project_checkouts.temporary_folder(session) as place, ExitStack() as stack:
        workspace, home, scratch = folders = [place / name for name in ("workspace", "home", "tmp")]
        for folder in folders:
            folder.mkdir()
        confined = not profile.terminal_unconfined
        box = sandbox.Sandbox(
            workspace, scratch, environment, session.home.path, profile.readable_paths, confined=confined
        )
        how = installed.launch(box, home, None, stack)
        process = subprocess.Popen(
            how.arguments,
            preexec_fn=how.prepare,
            env=how.environment,
            cwd=workspace,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        with process:
            try:
                version = _shake_hands(process, preset)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
    yield Finding(
        "ok", f"profile {profile.name}", f"{preset.title} {version} answered a handshake (no request was sent)"
    )


def _shake_hands(process: "subprocess.Popen[bytes]", preset: Preset) -> str:
    """Return the version that the agent gives."""
    assert process.stdin
    with suppress(BrokenPipeError):
        process.stdin.write(json.dumps(_HELLO).encode() + b"\n")
    deadline = time.monotonic() + _HANDSHAKE_SECONDS
    written = bytearray()
    for chunk in sandbox.output(process, until=lambda: time.monotonic() >= deadline):
        written = (written + chunk)[-sandbox.SEAM :]
        for line in written.splitlines():
            with suppress(ValueError, LookupError, TypeError):
                result = json.loads(line)["result"]
                if result["protocolVersion"] == 1:
                    return str((result.get("agentInfo") or {}).get("version", ""))
    raise Invalid(f"{preset.title} did not answer an ACP handshake. It wrote: {sandbox.as_text(written)[-800:]}")
