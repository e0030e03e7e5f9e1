"""Dataclasses that cost almost nothing until they are used, for the modules that every command imports.

The standard `dataclasses` imports `inspect` and compiles three methods for each class: a fifth of a command's time.
Here `__init__` is compiled on its first call, and what libraries read is taken from a standard dataclass when they
ask. So `replace`, `asdict`, pydantic and msgspec work as usual.
There is no `frozen`, `kw_only` or inheritance of fields.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar, dataclass_transform, overload

T = TypeVar("T")
MISSING: Any = object()
_BORROWED = ("__repr__", "__match_args__", "__dataclass_fields__", "__dataclass_params__")
_CLASSES: list[type] = []


class Field(NamedTuple):
    name: str
    type: Any
    default: Any = MISSING
    default_factory: Callable[[], Any] | None = None
    metadata: Mapping[str, Any] = {}

    @property
    def is_optional(self) -> bool:
        return self.default is not MISSING or self.default_factory is not None


def field(
    *,
    default: Any = MISSING,
    default_factory: Callable[[], Any] | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Any:
    return Field("", None, default, default_factory, metadata or {})


def fields(record: Any) -> list[Field]:
    """Return the fields of a class that was declared with this module's `dataclass`."""
    found: list[Field] = record.__declared_fields__
    return found


def is_dataclass(cls: type) -> bool:
    """Return whether the class is a dataclass of either kind."""
    return hasattr(cls, "__declared_fields__") or hasattr(cls, "__dataclass_fields__")


def field_names(record: Any) -> list[str]:
    """Return the names of the fields of a dataclass of either kind."""
    if "__declared_fields__" in vars(record):
        return [one.name for one in fields(record)]
    return list(record.__dataclass_fields__)


@overload
def dataclass(cls: type[T], /) -> type[T]: ...
@overload
def dataclass(*, slots: bool = False, eq: bool = True, repr: bool = True) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(field,))
def dataclass(cls: Any = None, /, *, slots: bool = False, eq: bool = True, repr: bool = True) -> Any:
    """Make the class a dataclass. A method that it defines itself, such as `__init__`, is kept."""
    if cls is None:
        return partial(dataclass, slots=slots, eq=eq, repr=repr)
    declared = [_take_field(cls, name, kind) for name, kind in cls.__annotations__.items()]
    optional = [one.is_optional for one in declared]
    if optional != sorted(optional):
        raise TypeError(f"In {cls.__name__}, a field without a default follows one that has a default.")
    if slots:
        cls = _with_slots(cls, [one.name for one in declared])
    cls.__declared_fields__ = declared
    if eq:
        cls.__eq__ = vars(cls).get("__eq__", _equal)
        cls.__hash__ = vars(cls).get("__hash__")
    _set_on_first_use(cls, ["__init__"], lambda: {"__init__": _compiled_init(cls)})
    _set_on_first_use(cls, list(_BORROWED), lambda: _borrowed(cls, eq=eq, repr=repr))
    _CLASSES.append(cls)
    return cls


def finish_all() -> None:
    """Do now what was put off, so that the processes forked from this one need not each do it."""
    for cls in _CLASSES:
        for name in ("__init__", *_BORROWED):
            getattr(cls, name)


def _take_field(cls: type, name: str, kind: Any) -> Field:
    """Return one field of the class, and leave only its plain default there."""
    given = vars(cls).get(name, MISSING)
    if not isinstance(given, Field):
        return Field(name, kind, given)
    if given.default is MISSING:
        delattr(cls, name)
    else:
        setattr(cls, name, given.default)
    return Field(name, kind, given.default, given.default_factory, given.metadata)


def _with_slots(cls: type, names: list[str]) -> type:
    dropped = {*names, "__dict__", "__weakref__"}
    kept = {name: value for name, value in vars(cls).items() if name not in dropped}
    return type(cls.__name__, cls.__bases__, kept | {"__slots__": tuple(names)})


def _equal(self: object, other: object) -> Any:
    if type(other) is not type(self):
        return NotImplemented
    names = field_names(type(self))
    return [getattr(self, name) for name in names] == [getattr(other, name) for name in names]


def _set_on_first_use(cls: type, names: list[str], make: Callable[[], Mapping[str, Any]]) -> None:
    """Give the class those of these attributes that it lacks. `make` returns them when one is first read."""
    lacking = [name for name in names if name not in vars(cls)]

    def set_all() -> None:
        made = make()
        for name in lacking:
            setattr(cls, name, made[name])

    for name in lacking:
        setattr(cls, name, _Placeholder(cls, name, set_all))


class _Placeholder:
    """Stands for an attribute of a class until it is read."""

    def __init__(self, cls: type, name: str, replace: Callable[[], None]) -> None:
        self._cls = cls
        self._name = name
        self._replace = replace

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        self._replace()
        value = vars(self._cls)[self._name]
        return value.__get__(instance, owner) if callable(value) else value


def _compiled_init(cls: type) -> Any:
    """Return an `__init__` that names each field. A loop over them would slow the reading of many rows."""
    declared = fields(cls)
    lines = [f"def __init__(self, {', '.join(one.name for one in declared)}):"]
    for one in declared:
        if one.default_factory:
            lines.append(f" if {one.name} is MISSING: {one.name} = FACTORIES[{one.name!r}]()")
        lines.append(f" self.{one.name} = {one.name}")
    if hasattr(cls, "__post_init__"):
        lines.append(" self.__post_init__()")
    scope: dict[str, Any] = {"MISSING": MISSING, "FACTORIES": {one.name: one.default_factory for one in declared}}
    exec("\n".join(lines), scope)
    init = scope["__init__"]
    init.__defaults__ = tuple(one.default for one in declared if one.is_optional)
    init.__qualname__ = f"{cls.__qualname__}.__init__"
    return init


def _borrowed(cls: type, *, eq: bool, repr: bool) -> dict[str, Any]:
    """Return the attributes of a standard dataclass that has the same fields."""
    import dataclasses

    standard = []
    for one in fields(cls):
        options: dict[str, Any] = {"metadata": one.metadata}
        if one.default is not MISSING:
            options["default"] = one.default
        if one.default_factory:
            options["default_factory"] = one.default_factory
        standard.append((one.name, one.type, dataclasses.field(**options)))
    twin = dataclasses.make_dataclass(cls.__name__, standard, eq=eq, repr=repr)
    return {name: getattr(twin, name) for name in _BORROWED}
