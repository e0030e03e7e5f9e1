"""Write the stub that gives `Board`'s methods their types. `make docs` runs this."""

import sys
from pathlib import Path

from crewboard.api import methods
from crewboard.calls.verb import Verb

FILE = Path(__file__).parents[1] / "src" / "crewboard" / "api" / "methods.pyi"
_TEMPLATE = """\
# Generated from the verbs by `make docs`.

from collections.abc import Callable, Iterator
from typing import Concatenate, ParamSpec, TypeVar

{imports}
from crewboard.access.session import Session
from crewboard.runs.sessions import BoardSession

P = ParamSpec("P")
T = TypeVar("T")

def collected(verb: Callable[Concatenate[Session, P], Iterator[T]]) -> Callable[Concatenate[Session, P], list[T]]: ...

class VerbMethods(BoardSession):
{methods}
"""


def text() -> str:
    verbs = methods.by_method_name()
    modules = {verb.body.__module__ for verb in verbs.values()}
    return _TEMPLATE.format(
        imports="\n".join(f"import {module}" for module in sorted(modules)),
        methods="\n".join(f"    {name} = {_method(verbs[name])}" for name in sorted(verbs)),
    )


def _method(verb: Verb) -> str:
    module = sys.modules[verb.body.__module__]
    name = next(name for name, value in vars(module).items() if value is verb.function)
    function = f"{module.__name__}.{name}"
    return f"collected({function})" if methods.is_collected(verb) else function


if __name__ == "__main__":
    FILE.write_text(text(), encoding="utf-8")
