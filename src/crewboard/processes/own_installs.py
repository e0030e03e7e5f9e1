"""Keeping a checkout's Python from importing the user's own installation of the same repository."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from crewboard.processes.sandbox import Sandbox

_RECORDS = ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")
_PATH = re.compile(r"""(?m)^(/.*?)\r?$|['"](?:file://)?(/[^'"\n]*)['"]""")


def redirected(box: Sandbox, originals: Collection[str]) -> Sandbox:
    """Return the sandbox with PYTHONPATH naming the workspace, wherever a Python on PATH names one of `originals`."""
    tops = sorted(map(Path, originals), reverse=True)  # one inside another comes first
    found = []
    for record, path in _installed_from(box):
        top = next((one for one in tops if path.is_relative_to(one)), None)
        if top and not path.is_relative_to(record.parent):  # the environment itself may lie in the repository
            found.append(str(_import_root(record, box.workspace / path.relative_to(top))))
    if not found:
        return box
    folders = dict.fromkeys(filter(None, [*found, box.environment.get("PYTHONPATH")]))
    return replace(box, environment={**box.environment, "PYTHONPATH": os.pathsep.join(folders)})


def _import_root(record: Path, path: Path) -> Path:
    if record.suffix == ".py":  # an import hook names the package
        return path.parent
    if record.suffix == ".json" and (path / "src").is_dir():  # this names the project
        return path / "src"
    return path


def _installed_from(box: Sandbox) -> Iterator[tuple[Path, Path]]:
    """Yield each record that an installer left, with each path that it names."""
    folders = [Path(one) for one in box.environment.get("PATH", "").split(os.pathsep) if os.path.isabs(one)]
    for prefix in dict.fromkeys(one.parent for one in folders if not one.is_relative_to(box.workspace)):
        sites = [*prefix.glob("lib/python3*/*-packages"), *prefix.glob("versions/*/lib/python3*/site-packages")]
        for record in (file for pattern in _RECORDS for site in sites for file in site.glob(pattern)):
            with suppress(OSError):
                for line, quoted in _PATH.findall(os.fsdecode(record.read_bytes())):
                    path = unquote(quoted) if record.suffix == ".json" else line or quoted
                    yield record, Path(os.path.realpath(path))
