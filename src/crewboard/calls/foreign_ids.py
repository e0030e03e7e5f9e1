"""Keeping the ids of other tenants' cards out of what a person who is held to tenants is given.

Their own cards name such ids: as the goal that they are part of, in an event about a link, or in a reason.
"""

import re
from collections.abc import Iterator
from copy import copy
from enum import Enum
from typing import Any

from crewboard.access.session import Session
from crewboard.board import tenant_view
from crewboard.domain.errors import Phrase
from crewboard.domain.lazy_dataclasses import field_names, is_dataclass
from crewboard.domain.reasons import Reason

_ID = re.compile(r"t_[0-9a-f]{8}")
_WRITTEN_FOR_THEM = ("title", "body", "result")  # and a form would store them as they were shown


class ForeignIds:
    """Replaces each such id in one call's reply by a stand-in. An id that the caller typed stays."""

    def __init__(self, session: Session, typed: str) -> None:
        self._session = session
        self._shown: dict[str, str] = {task_id: task_id for task_id in _ID.findall(typed)}
        self._hidden = 0

    def hide(self, value: Any) -> Any:
        """Return the value, or a copy of it without the ids."""
        match value:
            case Enum():
                return value
            case Phrase():
                return Phrase.of(value.template, self.hide(dict(value.values)))
            case str():
                return _ID.sub(self._stand_in, value)
            case Reason():
                return value.with_values(self.hide)
            case dict():
                return self._in_dict(value)
            case tuple() if hasattr(value, "_make"):
                return value._make(map(self.hide, value))
            case list() | tuple() | set():
                return type(value)(map(self.hide, value))
            case Iterator():
                return (self.hide(one) for one in value)
        return self._in_record(value) if is_dataclass(type(value)) else value

    def _in_dict(self, items: dict[Any, Any]) -> dict[Any, Any]:
        hidden = copy(items)  # of the same kind
        hidden.clear()
        for key, item in items.items():
            hidden[self.hide(key)] = self.hide(item)
        return hidden

    def _in_record(self, record: Any) -> Any:
        hidden = copy(record)
        for name in field_names(type(record)):
            if name not in _WRITTEN_FOR_THEM:
                object.__setattr__(hidden, name, self.hide(getattr(record, name)))
        return hidden

    def _stand_in(self, found: re.Match[str]) -> str:
        task_id: str = found[0]
        if task_id not in self._shown:
            with self._session.read() as tx:
                is_foreign = tenant_view.is_foreign(tx, task_id, self._session.actor.tenants)
            self._hidden += is_foreign
            self._shown[task_id] = f"t_hidden{self._hidden}" if is_foreign else task_id
        return self._shown[task_id]
