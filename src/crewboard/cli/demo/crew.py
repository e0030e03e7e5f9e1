"""The demo's three profiles. Each is an ordinary command worker that uses the Python API."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from crewboard.api import Board
from crewboard.cli.demo.measures import Findings, files_in, measure
from crewboard.domain.text import count

ORDERS: dict[str, Callable[[Findings], float]] = {
    "size": lambda findings: -findings.lines,
    "longest": lambda findings: -max((lines for lines, _ in findings.longest), default=0),
    "docs": lambda findings: -findings.coverage,
}
DEFAULT_ORDER = "size"


def examiner(board: Board) -> None:
    """Measure one share of a folder's files."""
    share = json.loads(board.show().task.body)
    root = Path(share["folder"])
    findings = measure(share["name"], root, files_in(root)[share["start"] : share["stop"]])
    Path("findings.json").write_text(json.dumps(asdict(findings)))
    board.complete(summary=str(findings), artifacts=["findings.json"])


def asker(board: Board) -> None:
    """Ask the person how to order the report."""
    card = board.show()
    answer = card.comments[-1].body.strip(" .'\"“”").lower() if card.comments else None
    if answer in ORDERS:
        board.complete(summary=answer)
    else:
        board.block(card.task.id, f"How should the report be ordered: {', '.join(ORDERS)}?")


def reporter(board: Board) -> None:
    """Merge the parents' files into one report."""
    parents = [board.show(parent) for parent in board.show().parents]
    order = next(parent.task.result or DEFAULT_ORDER for parent in parents if not parent.files)
    found = [
        Findings(**json.loads(Path(parent.files[-1].path or "").read_text())) for parent in parents if parent.files
    ]
    found.sort(key=ORDERS[order])
    lines = ["# Code report", "", f"Ordered by {order}.", ""]
    lines += ["| Part | Files | Lines | KB | Documented |", "|---|--:|--:|--:|--:|"]
    for one in found:
        documented = f"{one.coverage:.0%} of {one.definitions:,}" if one.definitions else "no Python"
        name = one.name.replace("|", "\\|")
        lines.append(f"| {name} | {one.files:,} | {one.lines:,} | {one.size / 1000:,.0f} | {documented} |")
    if longest := [f"- {one.name}: `{where}`, {count(n, 'line')}" for one in found for n, where in one.longest]:
        lines += ["", "## Longest functions", "", *longest]
    if unread := sum(one.unread for one in found):
        lines += ["", f"Files that were too large, unreadable or not valid Python: {unread:,}."]
    Path("report.md").write_text("\n".join(lines) + "\n", encoding="utf-8", errors="replace")
    total = f"{count(sum(one.lines for one in found), 'line')} in {count(sum(one.files for one in found), 'file')}"
    board.complete(summary=f"{total}; {found[0].name} comes first by {order}", artifacts=["report.md"])


ROLES = {role.__name__: role for role in (examiner, asker, reporter)}

if __name__ == "__main__":
    ROLES[sys.argv[1]](Board())
