"""Between rows and records."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from enum import Enum
from types import UnionType
from typing import Any, Generic, TypeVar, get_args, get_origin

from crewboard.board.connection import Tx
from crewboard.domain.lazy_dataclasses import field_names
from crewboard.domain.serialization import plain

R = TypeVar("R")
T = TypeVar("T")
_AS_THEY_ARE = frozenset({type(None), str, int, float})
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Table(Generic[R]):
    """A record's table. Its last `derived` fields have no column.

    A truth value, enum, list or dict is read by its field's type. `readers` turn other stored values into fields.
    """

    def __init__(self, name: str, record: type[R], derived: int = 0, **readers: Callable[[Any], Any]) -> None:
        self.name = name
        self._record = record
        names = field_names(record)
        self.columns = names[: len(names) - derived]
        found = [readers.get(column) or _reader(record.__annotations__[column]) for column in self.columns]
        self._readers = [(index, read) for index, read in enumerate(found) if read]
        self._select = f"SELECT {', '.join(f'{name}.{column}' for column in self.columns)} FROM {name} "

    def select(self, tx: Tx, clauses: str, *parameters: Any) -> list[R]:
        return [self._read(row) for row in tx.rows(self._select + clauses, *parameters)]

    def first(self, tx: Tx, clauses: str, *parameters: Any) -> R | None:
        rows = tx.rows(f"{self._select}{clauses} LIMIT 1", *parameters)
        return self._read(rows[0]) if rows else None

    def insert(self, tx: Tx, **values: Any) -> R:
        sql = f"INSERT INTO {self.name} ({', '.join(values)}) VALUES ({marks(values)})"
        return self._read(tx.rows(f"{sql} RETURNING {', '.join(self.columns)}", *map(stored, values.values()))[0])

    def add(self, tx: Tx, record: R) -> R:
        """Store a record that has a value for every column."""
        return self.insert(tx, **{column: getattr(record, column) for column in self.columns})

    def update(self, tx: Tx, record: Any, **changes: Any) -> None:
        """Change the row, and the record to match."""
        sql = f"UPDATE {self.name} SET {' = ?, '.join(changes)} = ? WHERE id = ?"
        tx.rows(sql, *map(stored, changes.values()), record.id)
        for column, value in changes.items():
            setattr(record, column, value)

    def _read(self, row: Sequence[Any]) -> R:
        values = list(row)
        for index, read in self._readers:
            if values[index] is not None:
                values[index] = read(values[index])
        return self._record(*values)


def _reader(kind: Any) -> Callable[[Any], Any] | None:
    """Return what turns a stored value into one of this type, or None if it is that already."""
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    if kind is bool:
        return bool
    if isinstance(kind, type) and issubclass(kind, Enum):
        members = {member.value: member for member in kind}
        return members.__getitem__  # quicker than calling the enum
    return _from_json if get_origin(kind) in (list, dict) else None


def _from_json(text: str) -> Any:
    """Parse a list or dict. Most are empty, and those skip the parser."""
    if text == "[]":
        return []
    return {} if text == "{}" else json.loads(text)


def stored(value: Any) -> Any:
    if type(value) in _AS_THEY_ARE or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return int(value)
    return _as_json(plain(value))


def marks(values: Any) -> str:
    return ", ".join(["?"] * len(values))


def batches(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def rows_for(tx: Tx, sql: str, values: Collection[object]) -> list[tuple[Any, ...]]:
    """Run a statement whose `{}` takes any number of values, a batch at a time."""
    return [row for batch in batches(list(values)) for row in tx.rows(sql.format(marks(batch)), *batch)]


def column_for(tx: Tx, sql: str, values: Collection[object]) -> list[Any]:
    """Return the first column of `rows_for`."""
    return [row[0] for row in rows_for(tx, sql, values)]
