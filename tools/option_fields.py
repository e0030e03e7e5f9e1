"""Write what type checkers must see of a task's options: fields of `Task`, and keywords. `make docs` runs this."""

import json
import re
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import crewboard
from crewboard.domain.lazy_dataclasses import Field
from crewboard.services.task_options import OPTIONS

SOURCE = Path(crewboard.__file__).parent
_GENERATED = re.compile(r"(?s)(    # Generated from [^\n]*\n).*?(    # End of the generated lines)")


def texts() -> dict[Path, str]:
    """Return each file as it should be."""
    lines = {
        SOURCE / "domain/records.py": [_field(one) for option in OPTIONS.values() for one in option.fields],
        SOURCE / "services/task_spec.py": [f"{name}: {_code(option.type)}" for name, option in OPTIONS.items()],
    }
    return {file: _with_lines(file, generated) for file, generated in lines.items()}


def _with_lines(file: Path, lines: list[str]) -> str:
    before, opening, closing, after = _GENERATED.split(file.read_text(encoding="utf-8"))
    return "".join([before, opening, *(f"    {line}\n" for line in lines), closing, after])


def _field(one: Field) -> str:
    default = f"field(default_factory={_code(one.default_factory)})" if one.default_factory else _code(one.default)
    return f"{one.name}: {_code(one.type)} = {default}"


def _code(value: Any) -> str:
    """Return a type or a default as it is written in Python."""
    origin = get_origin(value)
    parts = [_code(part) for part in get_args(value)]
    if origin in (Union, UnionType):
        return " | ".join(parts)
    if origin:
        return f"{origin.__name__}[{', '.join(parts)}]"
    if isinstance(value, type):
        return "None" if value is NoneType else value.__name__
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    return json.dumps(value) if isinstance(value, str) else repr(value)


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")
