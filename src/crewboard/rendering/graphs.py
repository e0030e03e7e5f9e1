"""A graph of tasks, as a text tree and as Mermaid."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from crewboard.domain.records import Task
from crewboard.rendering.style import Style, line
from crewboard.rendering.tasks import headline, state
from crewboard.services.task_graph import Graph

_WIDEST_MARGIN = 36


def _subtasks(graph: Graph) -> list[tuple[str, str]]:
    present = {task.id for task in graph.tasks}
    return [(task.part_of, task.id) for task in graph.tasks if task.part_of and task.part_of in present]


def tree(graph: Graph, style: Style) -> Iterator[str]:
    """Draw the graph as a tree. Each task is drawn once, under the last of its parents. The others point to it."""
    tasks = {task.id: task for task in graph.tasks}
    if not tasks:
        yield "No cards."
    children = _children(graph)
    parent_counts = Counter(child for below in children.values() for child in below)
    parents_to_come = parent_counts.copy()
    roots = [task_id for task_id in tasks if task_id not in parent_counts]
    # A task that needs its own subtask closes a loop, and no root leads there: hence all the tasks again.
    starts = deque([*roots, *tasks])
    drawn: set[str] = set()
    while starts:
        stack = [(starts.popleft(), "", "")]
        while stack:
            task_id, branch, margin = stack.pop()
            if branch:
                parents_to_come[task_id] -= 1
            comes_later = bool(branch and parents_to_come[task_id])
            too_deep = len(margin) > _WIDEST_MARGIN
            if task_id in drawn or comes_later or too_deep:
                if branch:
                    where = "above" if task_id in drawn else "below"
                    yield style(f"{branch}{task_id} (see {where})", "faint")
                if too_deep and not parents_to_come[task_id]:
                    starts.appendleft(task_id)
                continue
            drawn.add(task_id)
            note = style(_note(tasks[task_id], parent_counts[task_id]), "faint")
            yield f"{style(branch, 'faint')}{headline(tasks[task_id], style)}  {note}".rstrip()
            for child in reversed(children[task_id]):
                if child == children[task_id][-1]:
                    stack.append((child, margin + "└─ ", margin + "   "))
                else:
                    stack.append((child, margin + "├─ ", margin + "│  "))


def _children(graph: Graph) -> defaultdict[str, list[str]]:
    """Return what hangs under each task, oldest first. A subtask that has no parent hangs under its owner."""
    order = {task.id: place for place, task in enumerate(graph.tasks)}
    linked = {child for _, child in graph.links}
    edges = graph.links + [(owner, subtask) for owner, subtask in _subtasks(graph) if subtask not in linked]
    children = defaultdict(list)
    for parent, child in sorted(edges, key=lambda edge: order[edge[1]]):
        children[parent].append(child)
    return children


def _note(task: Task, parent_count: int) -> str:
    notes = []
    if task.part_of:
        notes.append(f"part of {task.part_of}")
    if parent_count > 1:
        notes.append(f"needs {parent_count:,} cards")
    return ", ".join(notes)


def mermaid(graph: Graph) -> Iterator[str]:
    yield "flowchart TD"
    for task in graph.tasks:
        title = re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"#{ord(match[0])};", line(task.title, 80))
        yield f'    {task.id}["{title}<br>{task.id} · {state(task)}"]'
    yield from (f"    {parent} --> {child}" for parent, child in graph.links)
    yield from (f"    {owner} -.- {subtask}" for owner, subtask in _subtasks(graph))
