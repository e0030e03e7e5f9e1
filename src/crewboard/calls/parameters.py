"""A verb's parameters, and the traits that an annotation gives one.

They are read from the function's own attributes, since `inspect` takes longer to import than a command can spare.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from types import UnionType
from typing import Annotated, Any, NamedTuple, NewType, Union, get_args, get_origin

REQUIRED = object()  # in place of a default


class Traits(NamedTuple):
    """How surfaces treat a parameter. It is given as `Annotated[str, Traits(...)]`."""

    placeholder: str | None = None  # what help shows for its value, in place of its name
    flag: str | None = None  # its spellings, such as "-f --file", in place of its name
    is_text: bool = False  # in a chat, it takes every word up to the next flag
    needs_no_quotes: bool = False  # in a shell, as the last positional, it takes the remaining words
    takes_several: bool = False  # as a flag, each word up to the next flag is one of its values
    reads_stdin: bool = False  # in a shell, "-" means standard input
    empty_removes: bool = False  # an empty value removes something, so empty standard input is refused
    defaults_to_own_task: bool = False  # a run that leaves it out means its own task
    is_idempotency_key: bool = False  # an agent's tool fills it with the id of the call
    names_host_file: bool = False  # a chat may not give it
    is_page_size: bool = False  # a remote call gets a default and a maximum
    is_wait: bool = False  # a remote call gets a default and a maximum
    is_endless: bool = False  # the result may never end with it, so a remote call does not have it
    completes_as: str | None = None  # what a shell offers for it, where its placeholder does not say


CommaList = NewType("CommaList", str)  # items between commas; its flag may be repeated
Ids = Sequence[str]  # from Python, one id may also be given by itself
TaskId = Annotated[str, Traits("ID", defaults_to_own_task=True)]
TaskIds = Annotated[Ids, Traits("ID")]
MoreIds = Annotated[Ids, Traits("ID", takes_several=True)]
ProfileName = Annotated[str, Traits("PROFILE")]
BoardSlug = Annotated[str, Traits("BOARD")]
Duration = Annotated[str | float, Traits("DURATION")]
PageSize = Annotated[int, Traits(is_page_size=True)]
IdempotencyKey = Annotated[str, Traits("KEY", is_idempotency_key=True)]
WorkflowValues = Annotated[Sequence[str], Traits("NAME=VALUE", flag="--set")]
Attachments = Annotated[Sequence[str], Traits("FILE", names_host_file=True)]
ShortText = Annotated[str, Traits(is_text=True)]
LongText = Annotated[str, Traits(is_text=True, reads_stdin=True)]
Sentence = Annotated[str, Traits(is_text=True, needs_no_quotes=True)]
Prose = Annotated[str, Traits(is_text=True, needs_no_quotes=True, reads_stdin=True)]


class Parameter(NamedTuple):
    name: str
    annotation: Any  # without its traits
    default: Any
    help: str
    flag: str | None  # None for a positional
    traits: Traits = Traits()

    @property
    def required(self) -> bool:
        return self.default is REQUIRED


def add_flags(function: Callable[..., Any], flags: Mapping[str, tuple[Any, Any]]) -> None:
    """Declare what the function's `**options` take: the annotation and the default of each, by name."""
    vars(function)["added_flags"] = flags


def docstring(function: Callable[..., Any]) -> str:
    """Return the function's docstring, without the indentation of its source."""
    first, *rest = (function.__doc__ or "").split("\n")
    margin = min((len(line) - len(line.lstrip()) for line in rest if line.strip()), default=0)
    return "\n".join([first, *(line[margin:] for line in rest)]).strip()


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """Return the parameters after the session, each with its line of the docstring's `Args:` section."""
    section = docstring(function).partition("\nArgs:\n")[2]
    helps = dict(re.findall(r"^    (\w+): (.*(?:\n        .*)*)", section, re.MULTILINE))
    positionals = positional_names(function)
    found = []
    for name, (annotated, default) in _signature(function).items():
        annotation, traits = _split(annotated)
        flag = None
        if name not in positionals:
            flag = traits.flag or "--" + name.replace("_", "-")
        found.append(Parameter(name, annotation, default, " ".join(helps[name].split()), flag, traits))
    return found


def positional_names(function: Callable[..., Any]) -> Sequence[str]:
    """Return the names between the session and `*`."""
    code = function.__code__
    return code.co_varnames[1 : code.co_argcount]


def _signature(function: Callable[..., Any]) -> dict[str, tuple[Any, Any]]:
    """Return the annotation and the default of each parameter after the session, by name."""
    code = function.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    defaults = dict(zip(reversed(positional_names(function)), reversed(function.__defaults__ or ()), strict=False))
    defaults.update(function.__kwdefaults__ or {})
    own = {name: (function.__annotations__[name], defaults.get(name, REQUIRED)) for name in names}
    return {**own, **vars(function).get("added_flags", {})}


def _split(annotation: Any) -> tuple[Any, Traits]:
    """Separate a type from its traits, which may be on the first member of a union: `TaskId | None`."""
    if get_origin(annotation) is Annotated:
        kind, *_, traits = get_args(annotation)
        return kind, traits
    if get_origin(annotation) in (Union, UnionType):
        first, *others = get_args(annotation)
        kind, traits = _split(first)
        return Union[(kind, *others)], traits
    return annotation, Traits()
