"""Turns words, as typed in a shell or a chat, into a call of a verb. Nothing here prints or exits."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from crewboard.calls.parameters import CommaList, Parameter, Traits
from crewboard.calls.registry import load, load_starting_with
from crewboard.calls.verb import Verb
from crewboard.domain.errors import Invalid, suggestion
from crewboard.domain.text import one_line, phrase

COMMON = (
    Parameter(
        "board", str, None, "The board. Otherwise KANBAN_BOARD, then the current one.", "--board", Traits("BOARD")
    ),
    Parameter("json", bool, False, "Print JSON.", "--json"),
    Parameter("help", bool, False, "Show this help.", "-h --help"),
)
GROUP_ALIASES = {"profile": "profiles", "board": "boards"}
_FLAG = re.compile(r"--?[A-Za-z][\w-]*(?==|$)")
_TASK_ID = r"(?i)t_[0-9a-f]+|[0-9a-f]{8}"


class Usage(Invalid):
    """The words do not make a command."""

    code = "usage"


class Call(NamedTuple):
    verb: Verb
    arguments: dict[str, Any]  # only those that were given
    board: str | None
    json: bool


class Help(NamedTuple):
    """A request for the help of a verb, a group of verbs, or everything (""). `manual` has the text."""

    topic: str


class Shape(NamedTuple):
    kind: Any
    choices: tuple[str, ...] = ()
    many: bool = False
    commas: bool = False


def shape(parameter: Parameter) -> Shape:
    """Return what a parameter's annotation lets it take. Of `str | float`, a command line has only the first."""
    kind = parameter.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = next(one for one in get_args(kind) if one is not NoneType)
    if kind is CommaList:
        return Shape(str, commas=True)
    if get_origin(kind) is Literal:
        return Shape(str, get_args(kind))
    if get_origin(kind) is Sequence:
        return Shape(str, many=True)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return Shape(kind, tuple(member.value for member in kind))
    return Shape(get_origin(kind) or kind)


def placeholder(parameter: Parameter) -> str:
    """Return what help shows for a parameter's value."""
    if parameter.traits.placeholder:
        return parameter.traits.placeholder
    return "N" if shape(parameter).kind is int else parameter.name.upper()


def spellings(first_word: str | None = None) -> dict[str, Verb]:
    """Return the listed verbs by name and alias: all of them, or at least those that start with this word."""
    verbs = load() if first_word is None else load_starting_with(first_word)
    return {name: verb for verb in verbs.values() if verb.section for name in (verb.name, *verb.aliases)}


def parse(words: Sequence[str], *, own_task: str | None = None, at_terminal: bool = False) -> Call | Help:
    """Turn words into a call, or a request for help. `own_task` is the task that a run means when it names none."""
    known = spellings(GROUP_ALIASES.get(words[0], words[0]) if words else None)
    name, rest = _choose(known, list(words))
    verb = known.get(name)
    if not verb:
        return Help(name)
    flags = [one for one in verb.parameters if one.flag]
    if at_terminal:
        flags += verb.terminal_flags
    flags += COMMON
    try:
        given, loose = _read_flags(flags, rest)
        if given.pop("help", False):
            return Help(verb.name)
        given |= _read_positionals(verb, loose, own_task)
        for one in verb.parameters:
            if one.required and one.name not in given:
                raise Usage(phrase("{flag} is missing.", flag=one.flag or placeholder(one)))
    except Usage as error:
        raise Usage(phrase("{error} See `kanban {name} --help`.", error=error, name=verb.name)) from None
    board = given.pop("board", None)
    as_json = given.pop("json", False)
    return Call(verb, given, board, as_json)


def _choose(known: Mapping[str, Verb], words: list[str]) -> tuple[str, list[str]]:
    """Return the name of the verb or group, and the words that are left."""
    defaults = {verb.name.split()[0]: verb.name for verb in known.values() if verb.is_group_default}
    name = ""
    common = []
    while words and name not in known:
        word = words.pop(0)
        if word in ("--json", "-h", "--help") or word.startswith("--board="):
            common.append(word)
        elif word == "--board":
            common += [word, *words[:1]]
            del words[:1]
        elif word == "help":
            common.append("--help")
        elif name in defaults and _FLAG.match(word):
            name = defaults[name]
            words.insert(0, word)
        else:
            name = _extend(known, name, word)
    if "-h" not in common and "--help" not in common:
        name = defaults.get(name, name)
    return name, [*common, *words]


def _extend(known: Iterable[str], group: str, word: str) -> str:
    """Return the name that the word makes within a group. The group of all commands is ""."""
    chosen = word.lower()
    if group:
        choices = {name.split()[1] for name in known if name.startswith(f"{group} ")}
    else:
        choices = {name.split()[0] for name in known}
        chosen = GROUP_ALIASES.get(chosen, chosen)
    if chosen not in choices:
        wrong = one_line(f"{group} {word}", 60)
        command = f"kanban {group}".strip()
        raise Usage(
            phrase(
                'There is no command "{wrong}".{hint} See `{command} --help`.',
                wrong=wrong,
                hint=suggestion(word, choices),
                command=command,
            )
        )
    return f"{group} {chosen}".strip()


def _read_flags(flags: Sequence[Parameter], words: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the flags' values, and the other words.

    argparse would take any text that starts with "-", such as a Markdown list, for a flag.
    """
    known = {name: one for one in flags for name in str(one.flag).split()}
    given: dict[str, Any] = {}
    loose: list[str] = []
    remaining = iter(words)
    collecting = None  # the flag that takes the words which follow it
    for word in remaining:
        if word == "--":
            loose += remaining
            break
        if not _FLAG.match(word):
            if collecting:
                _add_value(given, collecting, word)
            else:
                loose.append(word)
            continue
        flag, equals, value = word.partition("=")
        parameter = known.get(flag)
        if not parameter:
            hint = suggestion(flag, known) or phrase(' If it is text, put "--" before it.')
            raise Usage(phrase("There is no option {flag}.{hint}", flag=one_line(flag, 60), hint=hint))
        collecting = parameter if parameter.traits.takes_several else None
        if shape(parameter).kind is bool:
            if equals:
                raise Usage(phrase("{flag} takes no value.", flag=flag))
            given[parameter.name] = True
            continue
        if not equals:
            value = next(remaining, "--")
            if value == "--" or value in known:
                raise Usage(phrase("{flag} needs a value.", flag=flag))
        _add_value(given, parameter, value)
    return given, loose


def _add_value(given: dict[str, Any], parameter: Parameter, value: str) -> None:
    if shape(parameter).many:
        given.setdefault(parameter.name, []).append(value)
    elif shape(parameter).commas and parameter.name in given:
        given[parameter.name] += f",{value}"
    else:
        given[parameter.name] = _convert(parameter, value)


def _read_positionals(verb: Verb, words: list[str], own_task: str | None) -> dict[str, Any]:
    wanted = [one for one in verb.parameters if not one.flag]
    if own_task and verb.for_runs and _leaves_out_task(wanted, words):
        words = [own_task, *words]
    given: dict[str, Any] = {}
    for one in wanted:
        if not words:
            break
        if shape(one).many:
            given[one.name] = words
            return given
        if one is wanted[-1] and one.traits.needs_no_quotes:
            given[one.name] = " ".join(words)
            return given
        given[one.name] = _convert(one, words.pop(0))
    if words:
        raise Usage(
            phrase(
                '"{words}" is one word too many. Put quotes around text that has spaces.', words=one_line(words[0], 60)
            )
        )
    return given


def _leaves_out_task(wanted: Sequence[Parameter], words: Sequence[str]) -> bool:
    """Return whether the first positional is a task, and the words do not start with one."""
    if not wanted or not wanted[0].traits.defaults_to_own_task:
        return False
    if not words:
        return True
    return len(wanted) > 1 and not re.fullmatch(_TASK_ID, words[0])


def _convert(parameter: Parameter, text: str) -> Any:
    """Return the text as the parameter's type."""
    found = shape(parameter)
    name = (parameter.flag or placeholder(parameter)).split()[-1]
    if found.choices:
        choice = text.strip().lower()
        if choice not in found.choices:
            hint = suggestion(text, found.choices)
            raise Usage(
                phrase(
                    '{name} cannot be "{text}".{hint} It takes: {names}.',
                    name=name,
                    text=one_line(text, 60),
                    hint=hint,
                    names=", ".join(found.choices),
                )
            )
        return found.kind(choice)
    if found.kind is dict:
        return _json_object(name, text)
    try:
        return found.kind(text)
    except ValueError:
        if found.kind is int:
            raise Usage(
                phrase('{name} takes a whole number, not "{text}".', name=name, text=one_line(text, 60))
            ) from None
        raise Usage(phrase('{name} takes a number, not "{text}".', name=name, text=one_line(text, 60))) from None


def _json_object(name: str, text: str) -> dict[str, Any]:
    # Curly quotes are straightened only when there are no straight ones, inside which they would be text.
    text = text if '"' in text else re.sub("[“”]", '"', text)
    wanted = f'{name} takes a JSON object, such as {{"files": 3}}'
    try:
        value = json.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise Usage(f"{wanted}: it is nested too deeply.") from None
    except ValueError as error:
        raise Usage(f"{wanted}: {error}.") from None
    if not isinstance(value, dict):
        raise Usage(f"{wanted}.")
    return value
