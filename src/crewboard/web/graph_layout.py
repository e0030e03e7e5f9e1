"""Places cards on a grid, so that work flows from left to right."""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import median_low

from crewboard.domain.records import Task
from crewboard.domain.states import Ending, Status
from crewboard.services.charts import GraphExcerpt

WIDTH = 224
HEIGHT = 72
_GAP = 56  # between columns
_GUTTER = 16  # between rows
_DROP = 3  # a join sits at most this many rows below its first parent, so that it stays in sight


@dataclass
class PlacedTask:
    task: Task
    column: int
    row: int

    @property
    def x(self) -> int:
        return self.column * (WIDTH + _GAP)

    @property
    def y(self) -> int:
        return self.row * (HEIGHT + _GUTTER)


@dataclass
class Edge:
    source: PlacedTask
    target: PlacedTask
    subtask: bool

    @property
    def met(self) -> bool:
        return self.source.task.ending in (Ending.SUCCEEDED, Ending.SKIPPED)

    @property
    def path(self) -> str:
        """The edge as an SVG path. One that skips columns runs between two rows, and so behind no card."""
        x = self.source.x + WIDTH
        y = self.source.y + HEIGHT // 2
        end = self.target.y + HEIGHT // 2
        if self.target.column == self.source.column + 1:
            return f"M{x} {y}{_bend(end - y)}"
        lane = self.source.y + HEIGHT + _GUTTER // 2
        return f"M{x} {y}{_bend(lane - y)}H{self.target.x - _GAP}{_bend(end - lane)}"


def _bend(fall: int) -> str:
    """Return the SVG path across one gap. Steep edges share one upright line. Curves would blot a wide join."""
    if abs(fall) > 2 * (HEIGHT + _GUTTER):
        turn = 10 if fall > 0 else -10
        reach = _GAP // 2 - 10
        return f"h{reach}q10 0 10 {turn}v{fall - 2 * turn}q0 {turn} 10 {turn}h{reach}"
    return f"c{_GAP // 2} 0 {_GAP // 2 - 6} {fall} {_GAP - 6} {fall}h6"


@dataclass
class Drawing:
    """Cards that are connected to each other."""

    nodes: list[PlacedTask]
    edges: list[Edge]

    @property
    def width(self) -> int:
        return max(node.x for node in self.nodes) + WIDTH

    @property
    def height(self) -> int:
        return max(node.y for node in self.nodes) + HEIGHT + _GUTTER

    @property
    def goal(self) -> Task:
        """The card that the others lead to."""
        return max(self.nodes, key=lambda node: node.column).task

    @property
    def blocked(self) -> list[Task]:
        return [node.task for node in self.nodes if node.task.status is Status.BLOCKED]

    @property
    def key(self) -> str:
        return min(self.nodes, key=lambda node: (node.task.created_at, node.task.id)).task.id


def draw(excerpt: GraphExcerpt) -> list[Drawing]:
    """Return a drawing for each group of connected tasks: blocked work first, then unfinished work.

    Places depend on age and links, so a card stays put as its status changes. Only a blocked one rises, to be seen.
    """
    owner = dict(excerpt.subtasks)
    # A subtask that a sibling needs reaches their card through that sibling.
    implied = {parent for parent, child in excerpt.links if parent in owner and owner[parent] == owner.get(child)}
    pairs = {pair: True for pair in excerpt.subtasks if pair[0] not in implied} | dict.fromkeys(excerpt.links, False)
    drawings = []
    for tasks in _groups(excerpt.tasks, list(pairs)):
        nodes = _place(tasks, list(pairs))
        edges = [Edge(nodes[a], nodes[b], subtask) for (a, b), subtask in pairs.items() if a in nodes]
        drawings.append(Drawing(list(nodes.values()), edges))
    return sorted(
        drawings, key=lambda d: (not d.blocked, all(node.task.ending for node in d.nodes), -d.goal.created_at)
    )


def _groups(tasks: list[Task], pairs: list[tuple[str, str]]) -> list[list[Task]]:
    group = {task.id: [task] for task in tasks}
    for a, b in pairs:
        if group[a] is not group[b]:
            merged = group[a] + group[b]
            group.update((task.id, merged) for task in merged)
    distinct = {members[0].id: members for members in group.values()}
    return [sorted(members, key=lambda task: (task.created_at, task.id)) for members in distinct.values()]


def _place(tasks: list[Task], pairs: list[tuple[str, str]]) -> dict[str, PlacedTask]:
    before: dict[str, list[str]] = {task.id: [] for task in tasks}
    after = defaultdict(list)
    for a, b in pairs:
        if b in before:
            before[b].append(a)
            after[a].append(b)
    column: dict[str, int] = {}
    for task_id in TopologicalSorter(before).static_order():
        column[task_id] = max((column[parent] + 1 for parent in before[task_id]), default=0)
    for task_id, children in after.items():
        if not before[task_id]:
            column[task_id] = min(column[child] for child in children) - 1

    nodes: dict[str, PlacedTask] = {}

    def preferred_row(task: Task) -> int:
        rows = [nodes[parent].row for parent in before[task.id]]
        return min(median_low(rows), min(rows) + _DROP) if rows and task.status is not Status.BLOCKED else 0

    def order(task: Task) -> tuple[bool, bool, int]:
        return task.status is not Status.BLOCKED, not before[task.id], preferred_row(task)

    for index in range(max(column.values()) + 1):
        row = -1
        for task in sorted((t for t in tasks if column[t.id] == index), key=order):
            row = max(row + 1, preferred_row(task))
            nodes[task.id] = PlacedTask(task, index, row)
    return nodes
