"""What the demo's workers measure: size, the longest functions, and how much is documented."""

import ast
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crewboard.domain.text import count

_SKIPPED = {"__pycache__", "node_modules", "site-packages", "venv"}
_LARGEST_READ = 5_000_000


@dataclass
class Findings:
    name: str
    files: int = 0
    size: int = 0
    lines: int = 0
    definitions: int = 0
    documented: int = 0
    longest: list[tuple[int, str]] = field(default_factory=list)  # lines, and where
    unread: int = 0

    @property
    def coverage(self) -> float:
        return self.documented / self.definitions if self.definitions else 0

    def __str__(self) -> str:
        python = f", {self.coverage:.0%} of {count(self.definitions, 'definition')} documented"
        return f"{count(self.files, 'file')}, {count(self.lines, 'line')}{python if self.definitions else ''}"


def files_in(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name not in _SKIPPED]
        found += [Path(parent, name) for name in names if name[0] != "." and Path(parent, name).is_file()]
    return sorted(found)


def measure(name: str, root: Path, files: Sequence[Path]) -> Findings:
    findings = Findings(name, len(files))
    for path in files:
        try:
            size = path.stat().st_size
            findings.size += size
            data = path.read_bytes() if size <= _LARGEST_READ else b""
            findings.lines += 0 if b"\0" in data else len(data.splitlines())
            if size > _LARGEST_READ:
                findings.unread += 1
            if path.suffix.lower() == ".py":
                with warnings.catch_warnings(action="ignore"):
                    _add_python(findings, ast.parse(data), path.relative_to(root))
        except (OSError, SyntaxError, ValueError, RecursionError):
            findings.unread += 1
    return findings


def _add_python(findings: Findings, module: ast.Module, where: Path) -> None:
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            findings.definitions += 1
            findings.documented += ast.get_docstring(node) is not None
            if not isinstance(node, ast.ClassDef):
                findings.longest.append(((node.end_lineno or node.lineno) - node.lineno + 1, f"{node.name} in {where}"))
    findings.longest = sorted(findings.longest, reverse=True)[:3]
