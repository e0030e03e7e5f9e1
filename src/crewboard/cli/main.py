"""From the words on a command line to an exit code."""

import os
from functools import partial
from typing import Any

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.calls import command_line, registry
from crewboard.calls.parser import Help, parse
from crewboard.calls.verb import Follow
from crewboard.domain.errors import Forbidden
from crewboard.rendering import terminal
from crewboard.runs.sessions import BoardSession

registry.PACKAGES.append("crewboard.cli.commands")


def run(words: list[str]) -> int:
    """Run a command, print its result or error, and return the exit code."""
    if "_ARGCOMPLETE" in os.environ:
        from crewboard.cli.commands import completion

        completion.complete()
    words = terminal.use_utf8(words)
    return command_line.exit_code(words, partial(_run_command, words))


def _run_command(words: list[str]) -> None:
    if words == ["--version"]:
        from importlib.metadata import version

        print("kanban", version("crewboard"))
        return
    request = parse(words, own_task=os.environ.get("KANBAN_TASK"), at_terminal=True)
    if isinstance(request, Help):
        from crewboard.calls.manual import help_text

        print(help_text(request.topic, terminal.style_for(), at_terminal=True))
        return
    if "KANBAN_SANDBOXED" in os.environ:
        raise Forbidden("The board is out of reach inside the sandbox. An agent uses its kanban_* tools.")
    with BoardSession(request.board, actor=Actor.person(Surface.TERMINAL)) as session:
        until = request.verb.follow
        command_line.carry_out(session, request, partial(_follow, session, until) if until else None)


def _follow(session: Session, until: Follow, planned: Any) -> Any:
    """Watch the planning tasks that a verb created, and return what they made."""
    from crewboard.cli import planning

    if until is Follow.SPECIFICATION:
        return planning.wait_for_specifications(session, planned)
    return planning.wait_for_subtasks(session, planned)
