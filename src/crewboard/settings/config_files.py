"""Reading and writing the small text files that people also edit by hand."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

from crewboard.domain.errors import Invalid, phrase, suggestion
from crewboard.domain.lazy_dataclasses import Field, field, fields

T = TypeVar("T")
CURLY = "“”‘’„「」＂"
_FORM = 'Write each setting once, as name = "text" or name = 5.'
_LOOKALIKES = {
    CURLY: 'That line has curly quotes. Use straight ones (").',
    "＝，［］＃": "That line has full-width punctuation. Use the ASCII forms of = , [ ] and #.",
    "\u00a0\u3000\u200b\ufeff": "That line has a non-breaking, full-width or invisible space. Use a plain one.",
    "\\": "Put text that holds a backslash in single quotes.",
}


def setting(default: T, about: str, *, least: float | None = None, among: tuple[str, ...] = ()) -> T:
    """Declare a field of a settings file, with the line that documents it."""
    metadata = {"about": about, "least": least, "among": among}
    if isinstance(default, list | dict):
        return cast(T, field(default_factory=type(default), metadata=metadata))
    return cast(T, field(default=default, metadata=metadata))


def documented(shape: Any) -> dict[str, Field]:
    """Return the fields of the dataclass `shape` that people may set, by name."""
    return {one.name: one for one in fields(shape) if "about" in one.metadata}


def read_text(path: Path, *, may_guess: bool = False) -> str:
    """Return the file's text. A missing file reads as an empty one.

    Prose may be in any encoding. A setting may not, since a wrong guess at a path or a key would go unseen.
    """
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    if data.isascii() and b"\r" not in data and b"\0" not in data:
        return data.decode()  # which spares `kanban create` an import
    from crewboard.domain import encodings

    text, encoding = encodings.decode_whole(data, str(path))
    if "\0" in text or (encoding.is_guess and not may_guess):
        raise Invalid(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    return text


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, readable by its owner alone."""
    from crewboard.settings import disk

    with disk.whole(path, mode=0o600) as file:
        file.write(text.encode())


def read_toml(path: Path, shape: Any) -> dict[str, Any]:
    """Return the file's values, checked against the documented fields of the dataclass `shape`."""
    text = read_text(path)
    if not text:
        return {}
    import tomllib

    try:
        return dict(checked(shape, key, value) for key, value in tomllib.loads(text).items())
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(path, text, error) from None
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None


def _syntax_error(path: Path, text: str, error: Exception) -> Invalid:
    """Explain a parser's error. Its cause is often a character that looks like the right one."""
    line = _line_at_fault(text, error)
    hints = (hint for marks, hint in _LOOKALIKES.items() if any(mark in line for mark in marks))
    return Invalid(f"{path}: {error}. {next(hints, _FORM)}")


def _line_at_fault(text: str, error: Exception) -> str:
    """Return the line that the error names, or else the last."""
    named = re.search(r"line (\d+)", str(error))
    if not named:
        return text.rstrip().rpartition("\n")[2]
    lines = dict(enumerate(text.split("\n"), start=1))
    return lines.get(int(named[1]), "")


def edit_toml(path: Path, changes: Mapping[str, Any]) -> None:
    """Set values, or remove those given as None, and keep the rest of the file as it was written."""
    import tomlkit

    try:
        document = tomlkit.parse(read_text(path))
    except tomlkit.exceptions.TOMLKitError as error:
        raise _syntax_error(path, read_text(path), error) from None
    spelt = {_normal_name(key): key for key in document}
    for name, value in changes.items():
        key = spelt.get(name, name)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
    write_text(path, tomlkit.dumps(document))


def _normal_name(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def known(shape: Any, key: str) -> Field:
    """Return the setting that `key` names, in any letter case and with "-" or "_"."""
    settings = documented(shape)
    name = _normal_name(key)
    if name not in settings:
        raise Invalid(phrase('There is no setting "{name}".{hint}', name=key, hint=suggestion(name, settings)))
    return settings[name]


def value_type(found: Field) -> Any:
    """Return the plain type of a setting: `int` for `int | None`, and `list` for `list[str]`."""
    origin = get_origin(found.type)
    if origin in (list, dict):
        return origin
    return get_args(found.type)[0] if origin else found.type


def checked(shape: Any, key: str, value: Any) -> tuple[str, Any]:
    """Return a setting's name and valid value. Text is converted, as the shell has no other type."""
    found = known(shape, key)
    kind = value_type(found)
    wanted = {
        int: phrase("a whole number"),
        float: phrase("a number"),
        bool: phrase("true or false"),
        str: phrase("text"),
        list: phrase("a list of text"),
    }.get(kind, phrase("a table"))
    wrong = Invalid(phrase("{name} must be {wanted}, not {value}.", name=found.name, wanted=wanted, value=repr(value)))
    try:
        value = _from_text(kind, value) if isinstance(value, str) else value
    except (ValueError, KeyError):
        raise wrong from None
    accepted = (int, float) if kind is float else (kind,)
    if type(value) not in accepted:
        raise wrong
    if kind is list and not all(isinstance(item, str) for item in value):
        raise wrong
    least = found.metadata["least"]
    if least is not None and not least <= value < 2**62:
        raise Invalid(
            phrase(
                "{name} must be at least {least} and finite, not {value}.",
                name=found.name,
                least=least,
                value=repr(value),
            )
        )
    among = found.metadata["among"]
    if among:
        value = value.strip().lower()
        if value not in among:
            raise Invalid(
                phrase(
                    "{name} must be {wanted}, not {value}.",
                    name=found.name,
                    wanted=" or ".join(among),
                    value=repr(value),
                )
            )
    return found.name, value


def _from_text(kind: Any, text: str) -> Any:
    if kind is list:
        return text.replace("，", ",").replace(",", " ").split()
    if kind is bool:
        return {"true": True, "false": False}[text.strip().lower()]
    return kind(text)
