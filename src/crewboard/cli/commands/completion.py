"""Tab completion. The shell runs `kanban` with `_ARGCOMPLETE` set, and argcomplete answers it."""

import argparse
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.calls.parameters import Parameter
from crewboard.calls.parser import COMMON, GROUP_ALIASES, placeholder, shape, spellings
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section
from crewboard.domain.errors import CrewboardError
from crewboard.profiles import profile
from crewboard.rendering.style import line
from crewboard.runs.sessions import BoardSession
from crewboard.settings.config import Settings
from crewboard.settings.config_files import documented
from crewboard.verbs import listing

Source = Callable[[Session, str], Iterable[str]]


@verb(permission=Permission.READ, surfaces=TERMINAL_ONLY, section=Section.MAINTAIN)
def completion(session: Session, shell: Literal["bash", "zsh", "fish"]) -> str:
    """Print the hook that lets a shell complete commands, cards, profiles and boards.

    For bash, put this in ~/.bashrc: eval "$(kanban completion bash)"

    Args:
        shell: Your shell.
    """
    from argcomplete.shell_integration import shellcode

    return str(shellcode(["kanban"], shell=shell))


def _cards(session: Session, prefix: str) -> Mapping[str, str]:
    found = listing.list_cards(session, search=prefix or None, sort="created-desc", limit=200)
    return {task.id: line(task.title, 60) for task in found}


_SOURCES: dict[str, Source] = {
    **dict.fromkeys(("ID", "PARENT", "CHILD"), _cards),
    "PROFILE": lambda session, _: profile.names(session.home),
    "BOARD": lambda session, _: session.catalog.names(),
    "SETTING": lambda session, _: list(documented(Settings)),
}


def _offer(source: Source, prefix: str, parsed_args: argparse.Namespace, **_: Any) -> Iterable[str]:
    try:
        with BoardSession(getattr(parsed_args, "board", None), actor=Actor.person(Surface.TERMINAL)) as session:
            return source(session, prefix)
    except CrewboardError:  # the command itself will say what is wrong
        return []


def _add(parser: argparse.ArgumentParser, parameters: Iterable[Parameter]) -> None:
    for one in parameters:
        found = shape(one)
        action: Any
        if one.flag:
            action = _add_flag(parser, one)
        else:
            action = parser.add_argument(one.name, nargs="*" if found.many else None)
        action.help = one.help.replace("%", "%%")
        action.default = argparse.SUPPRESS
        action.choices = found.choices or None
        if source := _SOURCES.get(one.traits.completes_as or placeholder(one)):
            action.completer = partial(_offer, source)


def complete() -> None:
    """Answer the shell, and exit."""
    import argcomplete

    root = argparse.ArgumentParser(prog="kanban", add_help=False)
    _add(root, COMMON)
    menus = {"": root.add_subparsers()}
    for name, known in spellings().items():
        group, _, word = name.rpartition(" ")
        if group not in menus:
            aliases = [alias for alias, meant in GROUP_ALIASES.items() if meant == group]
            menus[group] = menus[""].add_parser(group, aliases=aliases, add_help=False).add_subparsers()
        parser = menus[group].add_parser(word, help=known.summary.replace("%", "%%"), add_help=False)
        _add(parser, [*known.parameters, *known.terminal_flags, *COMMON])
    argcomplete.autocomplete(root, always_complete_options=False)


def _add_flag(parser: argparse.ArgumentParser, parameter: Parameter) -> argparse.Action:
    action = "store_true" if shape(parameter).kind is bool else "store"
    return parser.add_argument(*str(parameter.flag).split(), dest=parameter.name, action=action)
