"""Finding a coding agent's program, and starting it in a sandbox."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from crewboard.domain.errors import NotFound
from crewboard.processes import sandbox
from crewboard.processes.sandbox import Launch, Sandbox
from crewboard.profiles.presets import Preset

_VERSION_SECONDS = 30


@dataclass(frozen=True)
class Installed:
    """An agent's program. Its paths are full ones, so that nothing in a checkout can stand in for it."""

    preset: Preset
    start: Sequence[str]  # the program, after Node.js if it is a script
    files: Sequence[Path]  # what it needs to read

    def launch(self, box: Sandbox, home: Path, model: str | None, stack: ExitStack) -> Launch:
        """Return how to start it in `box`, with `home` as its home folder."""
        command, variables = self.preset.launch(model)
        if any(map(box.environment.get, self.preset.keys)):
            variables |= self.preset.with_key
        kept = {name: value for name, value in box.environment.items() if name not in self.preset.moved_by}
        readable = [*box.readable, *(path for path in self.files if not path.is_relative_to(box.workspace))]
        box = replace(box, environment=kept | variables, readable=readable, writable=[*box.writable, home])
        how = sandbox.launch(box, [*self.start, *command[1:]], stack)
        return how._replace(environment={**how.environment, "HOME": str(home)})


def find(preset: Preset, path: str) -> Installed:
    """Find the agent on this PATH, or say what is missing."""
    found = shutil.which(preset.command[0], path=path)
    if not found:
        raise NotFound(
            f'{preset.title} needs the program "{preset.command[0]}", which is not on PATH. '
            f"To install it: npm install -g {preset.package}"
        )
    program = Path(found).resolve()
    packages = [folder for folder in program.parents if folder.name == "node_modules"]
    files = [packages[-1] if packages else program]
    with program.open("rb") as file:
        is_script = re.match(rb"#!.*\bnode\b", file.readline(200))
    if not is_script:
        return Installed(preset, [str(program)], files)
    node = _node(preset, path)
    libraries = [node.parent.parent / name for name in ("lib", "ssl")]  # conda's keeps OpenSSL's settings beside it
    return Installed(preset, [str(node), str(program)], [*files, node, *libraries])


def _node(preset: Preset, path: str) -> Path:
    """Return the real Node.js program, which a version manager's stand-in on PATH is not."""
    needs = f"{preset.title} needs Node.js {preset.node or 'of any version'}{' or newer' if preset.node else ''}"
    node = shutil.which("node", path=path)
    if not node:
        raise NotFound(f'{needs}, and there is no "node" on PATH.')
    question = [node, "-p", "process.versions.node + ' ' + process.execPath"]
    try:
        answer = subprocess.run(question, cwd="/", capture_output=True, text=True, timeout=_VERSION_SECONDS, check=True)
        version, _, real = answer.stdout.strip().partition(" ")
        major = int(version.partition(".")[0])
    except (subprocess.SubprocessError, ValueError):
        raise NotFound(f"{needs}, and {node} does not run.") from None
    if major < (preset.node or 0):
        raise NotFound(f"{needs}, and {node} is {version}.")
    return Path(real).resolve()
