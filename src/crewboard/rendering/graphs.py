"""A graph of cards, as a text tree and as Mermaid."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crewboard.rendering.style import Style, line
from crewboard.rendering.tasks import headline, state

if TYPE_CHECKING:  # a command imports only its own verb
    from crewboard.verbs.links import Graph

_WIDEST_MARGIN = 36


def _subtasks(graph: Graph) -> list[tuple[str, str]]:
    present = {task.id for task in graph.tasks}
    return [(task.part_of, task.id) for task in graph.tasks if task.part_of and task.part_of in present]


def tree(graph: Graph, style: Style) -> Iterator[str]:
    """Each card is drawn once, under the last of its parents. The others point to it."""
    cards = {task.id: task for task in graph.tasks}
    order = {task_id: place for place, task_id in enumerate(cards)}
    unseen = Counter(child for _, child in graph.links)
    edges = [*graph.links, *(edge for edge in _subtasks(graph) if edge[1] not in unseen)]
    below = defaultdict(list)
    for parent, child in sorted(edges, key=lambda edge: order[edge[1]]):
        below[parent].append(child)
    parents = Counter(child for _, child in edges)
    unseen = parents.copy()
    # A card that needs its own subtask closes a loop, and no root leads there: hence all the cards again.
    starts = deque([*(task_id for task_id in cards if task_id not in parents), *cards])
    drawn: set[str] = set()
    while starts:
        stack = [(starts.popleft(), "", "")]
        while stack:
            task_id, branch, margin = stack.pop()
            unseen[task_id] -= bool(branch)
            too_deep = len(margin) > _WIDEST_MARGIN
            if task_id in drawn or (branch and unseen[task_id]) or too_deep:
                if branch:
                    yield style(f"{branch}{task_id} (see {'above' if task_id in drawn else 'below'})", "faint")
                if too_deep and not unseen[task_id]:
                    starts.appendleft(task_id)
                continue
            drawn.add(task_id)
            notes = [f"part of {owner}"] if (owner := cards[task_id].part_of) else []
            notes += [f"needs {parents[task_id]:,} cards"] if parents[task_id] > 1 else []
            note = style(", ".join(notes), "faint")
            yield f"{style(branch, 'faint')}{headline(cards[task_id], style)}  {note}".rstrip()
            for place, child in enumerate(reversed(below[task_id])):
                stack.append((child, margin + ("├─ " if place else "└─ "), margin + ("│  " if place else "   ")))
    if not cards:
        yield "No cards."


def mermaid(graph: Graph) -> Iterator[str]:
    yield "flowchart TD"
    for task in graph.tasks:
        title = re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"#{ord(match[0])};", line(task.title, 80))
        yield f'    {task.id}["{title}<br>{task.id} · {state(task)}"]'
    yield from (f"    {parent} --> {child}" for parent, child in graph.links)
    yield from (f"    {owner} -.- {subtask}" for owner, subtask in _subtasks(graph))
