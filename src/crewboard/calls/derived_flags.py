"""Turning a verb's `**options` into parameters, taken from the declarations of a task's options."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from crewboard.calls.parameters import Traits, add_flags, docstring
from crewboard.services.task_options import OPTIONS

F = TypeVar("F", bound=Callable[..., Any])


def _annotation_and_default(name: str, with_default: bool) -> tuple[Any, Any]:
    option = OPTIONS[name]
    traits = Traits(
        option.placeholder,
        option.flag,
        is_text=option.is_prose,
        reads_stdin=option.is_prose,
        is_idempotency_key=name == "idempotency_key",
    )
    kind = option.type if with_default else option.type | None
    default = option.default if with_default else None
    return Annotated[kind, traits], default


def takes_options(names: Sequence[str], *, with_defaults: bool = True) -> Callable[[F], F]:
    """Add these options to the function's parameters and docstring. Without defaults, each is None unless given."""

    def declare(function: F) -> F:
        add_flags(function, {name: _annotation_and_default(name, with_defaults) for name in names})
        helps = [f"    {name}: {OPTIONS[name].help}" for name in names]
        function.__doc__ = "\n".join([docstring(function), *helps])
        return function

    return declare
