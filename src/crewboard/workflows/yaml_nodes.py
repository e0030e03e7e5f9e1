"""YAML as text, lists and mappings that know their lines. No scalar is ever taken for a number, date or boolean."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import yaml

from crewboard.domain.errors import CrewboardError, Invalid, StorageError, suggestion
from crewboard.domain.text import one_line

_USUAL = 'Check the indentation, and put quotes around text that has ": " in it.'
_UNSEEN = {
    "\t": "There is a tab on or just above this line. Indent with spaces.",
    "\u00a0\u3000": "There is a non-breaking or full-width space on or just above this line. Use a plain one.",
}

_DEEPEST = 8
_MOST_VALUES = 500_000  # with aliases written out


@dataclass(slots=True)
class Node:
    """A value, and where it was written."""

    file: str  # empty for a built-in workflow, whose lines mean nothing to its user
    line: int
    field: str
    value: "str | list[Node] | dict[str, Node] | None" = None
    size: int = 1

    def place(self, message: str) -> str:
        field = f", {one_line(self.field, 120)}" if self.field else ""
        return f"{self.file}, line {self.line}{field}: {message}" if self.file else message

    def mistake(self, message: str, kind: type[CrewboardError] = Invalid) -> CrewboardError:
        return kind(self.place(message))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Add this node's file and line to any refusal that is raised inside."""
        try:
            yield
        except StorageError:
            raise
        except CrewboardError as error:
            raise self.mistake(str(error), type(error)) from None

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.mistake("It is empty." if self.value is None else "It must be text. Put it in quotes.")
        return self.value

    def several(self) -> "list[Node]":
        """Return its items. A single value stands for a list of one."""
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self]

    def mapping(self, known: Collection[str] | None = None) -> "dict[str, Node]":
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            raise self.mistake('It must be a mapping, with a "name: value" on each line.')
        for key, node in self.value.items():
            if known is not None and key not in known:
                hint = suggestion(key[:60], known) or f" There are: {', '.join(known)}."
                raise node.mistake(f'There is no key "{one_line(key, 60)}".{hint}')
        return self.value


def read(file: str, text: str) -> Node:
    text = text.removeprefix("\ufeff")
    try:
        return _NodeReader(file, yaml.parse(text, yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "scanning" in (error.context or "") else error.problem_mark
        said = " ".join(filter(None, [error.problem, error.context]))
        line = mark.line + 1 if mark else 1
        near = "".join(text.split("\n")[max(line - 2, 0) : line])  # the parser often stops a line after the cause
        hint = next((hint for marks, hint in _UNSEEN.items() if any(one in near for one in marks)), _USUAL)
        raise Node(file, line, "").mistake(f"This is not YAML: {said}. {hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Node(file, line, "").mistake("There is a control character here. Remove it.") from None


class _NodeReader:
    """Builds nodes from the parser's events, so that a limit stops it before the rest is read."""

    def __init__(self, file: str, events: Iterator[Any]) -> None:
        self._file = file
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._values = 0

    def document(self) -> Node:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            return Node(self._file, 1, "")
        top = self._node(next(self._events), "", 0)
        next(self._events)
        more = next(self._events)
        if not isinstance(more, yaml.StreamEndEvent):
            raise Node(self._file, more.start_mark.line + 1, "").mistake('A file holds one workflow. Remove "---".')
        return top

    def _node(self, event: Any, field: str, depth: int) -> Node:
        node = Node(self._file, event.start_mark.line + 1, field)
        kind = type(event)
        before = self._values
        if kind is yaml.AliasEvent:
            anchored = self._anchors.get(event.anchor)
            if not anchored:
                raise node.mistake(f"No &{event.anchor[:60]} ends before this. If it is text, put it in quotes.")
            node.value = anchored.value
            self._values += anchored.size
        elif event.tag:
            raise node.mistake('Tags are not read. Put quotes around text that begins with "!".')
        elif kind is yaml.ScalarEvent:
            node.value = event.value if event.value or event.style else None
            if "\0" in event.value:
                raise node.mistake("There is a control character here. Remove it.")
        elif depth >= _DEEPEST:
            raise node.mistake(f"It is nested more than {_DEEPEST} deep, which no workflow is.")
        elif kind is yaml.SequenceStartEvent:
            node.value = [self._node(inside, field, depth + 1) for inside in self._until(yaml.SequenceEndEvent)]
        else:
            node.value = self._pairs(node, depth + 1)
        self._values += 1
        if self._values > _MOST_VALUES:
            raise node.mistake(f"With its aliases written out, the file has over {_MOST_VALUES:,} values.")
        if event.anchor and kind is not yaml.AliasEvent:
            node.size = self._values - before
            self._anchors[event.anchor] = node
        return node

    def _until(self, end: type) -> Iterator[Any]:
        """Yield the next events, up to the one that ends the present list or mapping."""
        return takewhile(lambda event: type(event) is not end, self._events)

    def _pairs(self, owner: Node, depth: int) -> dict[str, Node]:
        pairs: dict[str, Node] = {}
        for key in self._until(yaml.MappingEndEvent):
            if not (isinstance(key, yaml.ScalarEvent) and key.start_mark):
                raise owner.mistake('A key must be plain text. Put quotes around a value that begins with "{{".')
            name = key.value[:200]
            node = self._node(next(self._events), f"{owner.field}.{name}" if owner.field else name, depth)
            node.line = key.start_mark.line + 1
            if key.value in pairs:
                raise node.mistake(f"It is given twice, first on line {pairs[key.value].line}. Remove one.")
            pairs[key.value] = node
        return pairs
