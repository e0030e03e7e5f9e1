"""Records as the JSON that every surface prints."""

from enum import Enum
from functools import cache
from operator import attrgetter
from pathlib import PurePath
from typing import Any

from crewboard.domain.lazy_dataclasses import field_names, is_dataclass

_SCALARS = frozenset({str, int, float, bool, type(None)})


def plain(value: Any) -> Any:
    """Turn records into dicts and lists. A record's `*_at` fields become whole Unix seconds."""
    if type(value) in _SCALARS:
        return value
    if is_dataclass(value.__class__):
        names, times = _layout(value.__class__)
        record = {name: plain(getattr(value, name)) for name in names}
        record.update((name, int(record[name])) for name in times if record[name] is not None)
        return record
    if isinstance(value, Enum | PurePath | str):
        return str(value)
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value]


@cache
def _layout(record: Any) -> tuple[list[str], list[str]]:
    names = field_names(record)
    return names, [name for name in names if name.endswith("_at")]


def encode_all(records: list[Any]) -> str:
    """Return the JSON of `plain(records)` several times sooner. They are of one kind, and no inner record has a time.

    It rounds their times in place. Its library takes longer to import than a short list takes to encode.
    """
    import msgspec.json

    for name in _layout(records[0].__class__)[1]:
        for record, at in zip(records, map(attrgetter(name), records), strict=True):
            if at is not None:
                setattr(record, name, int(at))
    return msgspec.json.encode(records).decode()
