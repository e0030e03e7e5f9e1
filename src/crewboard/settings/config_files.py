"""Reading and writing the small text files that people also edit by hand."""

import re
from collections.abc import Mapping
from dataclasses import Field, field, fields
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from crewboard.domain.errors import Invalid, suggestion

T = TypeVar("T")
CURLY = "“”‘’„「」＂"
_FORM = 'Write each setting once, as name = "text" or name = 5.'
_LOOKALIKES = {
    CURLY: 'That line has curly quotes. Use straight ones (").',
    "＝，［］＃": "That line has full-width punctuation. Use the ASCII forms of = , [ ] and #.",
    "\u00a0\u3000\u200b\ufeff": "That line has a non-breaking, full-width or invisible space. Use a plain one.",
    "\\": "Put text that holds a backslash in single quotes.",
}


def setting(default: T, about: str, *, least: float | None = None) -> T:
    """A field of a settings file, with the line that documents it."""
    metadata = {"about": about, "least": least}
    if isinstance(default, list | dict):
        return field(default_factory=type(default), metadata=metadata)
    return field(default=default, metadata=metadata)


def documented(shape: Any) -> dict[str, Field[Any]]:
    return {f.name: f for f in fields(shape) if "about" in f.metadata}


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 with its byte-order mark, as Windows writes it. Every line ends in a bare newline."""
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """A missing file reads as an empty one."""
    try:
        if "\0" not in (text := decode(path.read_bytes())):
            return text
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        pass
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    raise Invalid(f"{path} is not UTF-8 text. Save it again as UTF-8.")


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, readable by its owner alone."""
    from crewboard.settings import disk

    with disk.whole(path, mode=0o600) as file:
        file.write(text.encode())


def read_toml(path: Path, shape: Any) -> dict[str, Any]:
    """The file's values, checked against the documented fields of the dataclass `shape`."""
    text = read_text(path)
    if not text:
        return {}
    import tomllib

    try:
        return dict(checked(shape, key, value) for key, value in tomllib.loads(text).items())
    except tomllib.TOMLDecodeError as error:
        raise _misspelt(path, text, error) from None
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None


def _misspelt(path: Path, text: str, error: Exception) -> Invalid:
    """A parser says where it stopped. The cause is often a character that looks like the right one."""
    number = re.search(r"line (\d+)", str(error))
    line = "".join(text.split("\n")[int(number[1]) - 1 : int(number[1])]) if number else text.rstrip().split("\n")[-1]
    hint = next((hint for marks, hint in _LOOKALIKES.items() if any(mark in line for mark in marks)), _FORM)
    return Invalid(f"{path}: {error}. {hint}")


def edit_toml(path: Path, changes: Mapping[str, Any]) -> None:
    """Set values, or remove those given as None, and keep the rest of the file as it was written."""
    import tomlkit

    try:
        document = tomlkit.parse(read_text(path))
    except tomlkit.exceptions.TOMLKitError as error:
        raise _misspelt(path, read_text(path), error) from None
    spelt = {_proper(key): key for key in document}
    for name, value in changes.items():
        key = spelt.get(name, name)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
    write_text(path, tomlkit.dumps(document))


def _proper(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def known(shape: Any, key: str) -> Field[Any]:
    settings = documented(shape)
    name = _proper(key)
    if name not in settings:
        raise Invalid(f'There is no setting "{key}".{suggestion(name, settings)}')
    return settings[name]


def value_type(found: Field[Any]) -> Any:
    origin = get_origin(found.type)
    return origin if origin in (list, dict) else (*get_args(found.type), found.type)[0]


def checked(shape: Any, key: str, value: Any) -> tuple[str, Any]:
    """A setting's proper name and value. Text is converted, as the shell and the environment have no other type."""
    found = known(shape, key)
    kind = value_type(found)
    wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text", list: "a list of text"}
    wrong = Invalid(f"{found.name} must be {wanted.get(kind, 'a table')}, not {value!r}.")
    try:
        value = _from_text(kind, value) if isinstance(value, str) else value
    except (ValueError, KeyError):
        raise wrong from None
    if type(value) not in ((int, float) if kind is float else (kind,)):
        raise wrong
    if kind is list and not all(isinstance(item, str) for item in value):
        raise wrong
    least = found.metadata["least"]
    if least is not None and not least <= value < 2**62:
        raise Invalid(f"{found.name} must be at least {least} and finite, not {value!r}.")
    return found.name, value


def _from_text(kind: Any, text: str) -> Any:
    if kind is list:
        return text.replace("，", ",").replace(",", " ").split()
    if kind is bool:
        return {"true": True, "false": False}[text.strip().lower()]
    return kind(text)
