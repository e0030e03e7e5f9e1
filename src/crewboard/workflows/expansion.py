"""From a workflow's text to its steps in order, each with the options of its cards."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath
from typing import Any

from crewboard.domain.errors import TooLarge, suggestion
from crewboard.domain.records import Json
from crewboard.domain.text import one_line
from crewboard.settings.config import Settings
from crewboard.workflows import yaml_nodes
from crewboard.workflows.templates import PLACEHOLDER, Template
from crewboard.workflows.yaml_nodes import Node

Item = str | dict[str, str]
ROOT_OPTIONS = ("title", "body", "tenant", "project", "budget", "idempotency_key")
_NAME = re.compile(r"\w[\w-]{0,99}")
_LINKS_A_CARD = 20  # a workflow may have this many links for each of its `max_workflow_cards`
_TEXTS = 64  # and this many times `text_bytes` in all
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(slots=True)
class Step:
    """A step of a workflow: one task, or one for each of its items."""

    name: str
    node: Node
    fields: dict[str, Node]  # where each card option was given
    needs: list[str] = field(default_factory=list)
    items: Sequence[Item] | None = None
    in_series: bool = False
    cards: list[Json] = field(default_factory=list)

    @property
    def size(self) -> int:
        return 1 if self.items is None else len(self.items)


class Expansion:
    """Expands one workflow.

    `kinds` has the type of each option: str, int, bool or list. `lines` returns the lines of a file.
    """

    def __init__(self, settings: Settings, kinds: Mapping[str, type], lines: Callable[[str], list[str]]) -> None:
        self._settings = settings
        self._kinds = kinds
        self._lines = lines
        self._params: dict[str, list[Item]] = {}
        self._known: dict[str, str] = {}
        self._templates: dict[int, Template] = {}
        self._room = _TEXTS * settings.text_bytes

    def expand(self, file: str, text: str, values: Mapping[str, list[Item]]) -> tuple[Step, list[Step]]:
        """Return the root, as a step of one card, and the steps, each after those that it needs."""
        top = yaml_nodes.read(file, text)
        keys = top.mapping(("steps", "params", "defaults", *ROOT_OPTIONS))
        self._bind(keys.get("params", Node(file, top.line, "params")), values)
        listed = keys.get("steps", Node(file, top.line, "steps"))
        named = listed.mapping()
        if not named:
            raise listed.mistake("A workflow needs at least one step.")
        defaults = keys["defaults"].mapping(self._kinds) if "defaults" in keys else {}
        allowed = dict.fromkeys(("needs", "for_each", "in_series", *self._kinds))
        steps = {}
        total = 0
        most = self._settings.max_workflow_cards
        for name, node in named.items():
            steps[name] = self._step(name, node, defaults | node.mapping(allowed), named)
            total += steps[name].size
            if total > most:
                raise node.mistake(f"A workflow has at most {most:,} cards (setting max_workflow_cards).", TooLarge)
        self._count_links(steps)
        ordered = _in_order(steps)
        for step in ordered:
            step.cards = list(self._cards(step))
        root = Step(PurePath(file).stem, top, {key: keys[key] for key in ROOT_OPTIONS if key in keys})
        root.cards = list(self._cards(root))
        return root, ordered

    def _bind(self, declared: Node, values: Mapping[str, list[Item]]) -> None:
        """Give each parameter the value that was set for it, or else its default."""
        params = declared.mapping()
        unknown = next((name for name in values if name not in params), None)
        if unknown is not None:
            hint = suggestion(unknown[:60], params) or f" It has: {one_line(', '.join(params)) or 'none'}."
            raise declared.mistake(f'There is no parameter "{one_line(unknown, 60)}" to set.{hint}')
        for name, node in params.items():
            if not _NAME.fullmatch(name) or name in ("item", "index"):
                raise node.mistake('Name a parameter with letters, digits, "_" and "-", and not "item" or "index".')
            if name not in values and node.value is None:
                raise node.mistake(f"It has no default. Give it with --set {name}=VALUE.")
            if isinstance(node.value, str) and len(values.get(name, ())) > 1:
                raise node.mistake("It is set more than once, but its default is not a list.")
            items = values.get(name) or [_item(one, Node.text) for one in node.several()]
            self._params[name] = items
            texts = [item for item in items if isinstance(item, str)]
            if len(texts) == len(items):
                self._count_text(node, sum(map(len, texts)))
                self._known[name] = ", ".join(texts)

    def _step(self, name: str, node: Node, fields: dict[str, Node], named: Mapping[str, Node]) -> Step:
        if not _NAME.fullmatch(name):
            raise node.mistake('Name a step with up to 100 letters, digits, "_" and "-".')
        fields = {key: one for key, one in fields.items() if one.value is not None or key == "for_each"}
        step = Step(name, node, fields)
        for need in fields.pop("needs").several() if "needs" in fields else ():
            needed = need.text()
            if needed not in named:
                hint = " Put several in brackets: [a, b]." if "," in needed else suggestion(needed[:60], named)
                raise need.mistake(f'There is no step "{one_line(needed, 60)}".{hint}')
            step.needs.append(needed)
        step.needs = list(dict.fromkeys(step.needs))
        if each := fields.pop("for_each", None):
            step.items = self._items(each)
            if not step.items:
                raise each.mistake("It has no items, so the step would have no card.")
        if series := fields.pop("in_series", None):
            step.in_series = self._value(series, bool, self._known)
            if step.in_series and (not each or "quorum" in fields):
                raise series.mistake("It goes with for_each, and not with quorum.")
        return step

    def _items(self, node: Node) -> Sequence[Item]:
        if isinstance(node.value, list):
            return [_item(one, lambda text: self._fill(text, self._known)) for one in node.value]
        source = node.mapping(["lines"]).get("lines") if isinstance(node.value, dict) else None
        if source:
            path = self._fill(source, self._known)
            with source.blamed():
                return self._lines(path)
        items = self._parameter_items(node)
        if items is None:
            if isinstance(node.value, str):
                self._fill(node, self._known)
            raise node.mistake('It takes a list, one parameter such as "{{ names }}", or {lines: FILE}.')
        return items

    def _parameter_items(self, node: Node) -> list[Item] | None:
        """Return the items of the parameter that is the node's whole value, if one is."""
        match = isinstance(node.value, str) and PLACEHOLDER.fullmatch(node.value.strip())
        return self._params.get(match[2]) if match and not match[1] else None

    def _count_links(self, steps: Mapping[str, Step]) -> None:
        links = 0
        most = _LINKS_A_CARD * self._settings.max_workflow_cards
        for step in steps.values():
            links += step.size * sum(steps[name].size for name in step.needs)
            if links > most:
                message = f"The workflow would have over {most:,} links. Put one joining step between two wide ones."
                raise step.node.mistake(message, TooLarge)

    def _cards(self, step: Step) -> Iterator[Json]:
        check = step.fields.get("verify")
        command = check and self._template(check).command()
        for index, item in enumerate(step.items or [""], 1):
            known: dict[str, str] = self._known
            if step.items:
                own = {"item": item} if isinstance(item, str) else {f"item.{key}": item[key] for key in item}
                known = _Scope(own | {"index": str(index)}, self._known)
            card = {
                name: self._value(node, self._kinds.get(name, str), known)
                for name, node in step.fields.items()
                if node is not check and node.value is not None
            }
            if "title" not in card:
                label = item if isinstance(item, str) else index
                card["title"] = one_line(f"{step.name}: {label}" if step.items else step.name, 120)
            if check and command:
                values = self._template(check).variables(known)
                self._count_text(check, len(command) + sum(map(len, values.values())))
                card |= {"verify": command, "verify_env": values}
            yield card

    def _value(self, node: Node, kind: type, known: Mapping[str, str]) -> Any:
        if kind is list:
            whole = self._parameter_items(node) if node.value is not None else None
            texts = [self._fill(one, known) for one in node.several()]
            return tuple(texts if whole is None else whole)
        text = self._fill(node, known)
        if kind is bool:
            truth = _TRUTH.get(text.strip().lower())
            if truth is None:
                raise node.mistake(f'It takes true or false, not "{one_line(text, 60)}".')
            return truth
        if kind is int and not re.fullmatch(r"\s*[-+]?\d{1,18}\s*", text):
            raise node.mistake(f'It takes a whole number, not "{one_line(text, 60)}".')
        return kind(text)

    def _template(self, node: Node) -> Template:
        if id(node) not in self._templates:
            self._templates[id(node)] = Template(node, self._settings.text_bytes)
        return self._templates[id(node)]

    def _fill(self, node: Node, known: Mapping[str, str]) -> str:
        text = node.text()
        if "{{" in text:
            template = self._template(node)
            text = template.fill(known)
            self._count_text(node, len(template.names))
        self._count_text(node, len(text) + 1)
        return text

    def _count_text(self, node: Node, characters: int) -> None:
        """Count text against the limit of the whole workflow."""
        self._room -= characters
        if self._room < 0:
            most = _TEXTS * self._settings.text_bytes
            raise node.mistake(f"The cards would hold over {most:,} characters. Put long text in a file.", TooLarge)


class _Scope(dict[str, str]):
    """An item's own names, in front of the parameters, which are not copied for each card."""

    def __init__(self, own: dict[str, str], outer: dict[str, str]) -> None:
        super().__init__(own)
        self._outer = outer

    def __missing__(self, name: str) -> str:
        return self._outer[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.keys(), *self._outer])


def _item(node: Node, read: Callable[[Node], str]) -> Item:
    return {key: read(one) for key, one in node.value.items()} if isinstance(node.value, dict) else read(node)


def _in_order(steps: Mapping[str, Step]) -> list[Step]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(steps, ()))  # free steps keep their order
    for step in steps.values():
        sorter.add(step.name, *step.needs)
    try:
        return [steps[name] for name in sorter.static_order()]
    except CycleError as error:
        ring = error.args[1][::-1]
        named = " needs ".join(ring if len(ring) <= 12 else [*ring[:10], "…", ring[-1]])
        first = steps[ring[0]].node.mapping()["needs"]
        raise first.mistake(f"These steps make a cycle: {named}.") from None
