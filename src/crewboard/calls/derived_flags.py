"""Turning a verb's `**options` into parameters, taken from the declarations of a task's options."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from crewboard.calls.parameters import Traits
from crewboard.services.task_options import OPTIONS, TYPES

F = TypeVar("F", bound=Callable[..., Any])


def _parameter(name: str, with_default: bool) -> inspect.Parameter:
    option = OPTIONS[name]
    traits = Traits(
        option.placeholder,
        option.flag,
        is_text=option.is_prose,
        reads_stdin=option.is_prose,
        is_idempotency_key=name == "idempotency_key",
    )
    kind = TYPES[name] if with_default else TYPES[name] | None
    default = option.default if with_default else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, traits])


def takes_options(names: Sequence[str], *, with_defaults: bool = True) -> Callable[[F], F]:
    """Show these options in the function's signature and docstring. Without defaults, each is None unless given."""

    def declare(function: F) -> F:
        own = inspect.signature(function)
        parameters = [one for one in own.parameters.values() if one.kind is not one.VAR_KEYWORD]
        parameters += [_parameter(name, with_defaults) for name in names]
        vars(function)["__signature__"] = own.replace(parameters=parameters)
        function.__annotations__ = {one.name: one.annotation for one in parameters} | {"return": own.return_annotation}
        helps = [f"    {name}: {OPTIONS[name].help}" for name in names]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), *helps])
        return function

    return declare
