"""Help, derived from the verbs."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from crewboard.calls.parameters import Parameter
from crewboard.calls.parser import COMMON, placeholder, shape
from crewboard.calls.registry import load
from crewboard.calls.verb import Section, Verb
from crewboard.domain.text import Phrase, phrase
from crewboard.rendering.style import PLAIN, Style

_EVERYDAY = ("create", "list", "show", "why", "comment", "cancel", "retry", "skip", "answer", "approve")
_WIDTH = 100
# Where the description starts, in each kind of list.
_COMMAND_COLUMN = 21
_GROUP_COLUMN = 12
_PARAMETER_COLUMN = 26


def sections() -> dict[str, dict[str, list[Verb]]]:
    """Return the listed verbs by their heading, and then by their first word."""
    found = {}
    for section in Section:
        groups: dict[str, list[Verb]] = {}
        for verb in sorted(load().values(), key=_place):
            if verb.section is section:
                groups.setdefault(verb.name.split()[0], []).append(verb)
        if groups:
            found[section.value] = groups
    return found


def _place(verb: Verb) -> tuple[int, str, str]:
    """Sort by rank and first word. Within a module, the commands of a group keep the order of their definitions."""
    return verb.rank, verb.name.split()[0], verb.body.__module__


def help_text(topic: str, style: Style = PLAIN, *, at_terminal: bool = False) -> str:
    """Return the help of a verb, of a group of verbs, or of everything ("")."""
    verb = load().get(topic)
    if verb and verb.section:
        lines = _verb(verb, verb.terminal_flags if at_terminal else (), style)
    elif topic:
        lines = _group(topic, style)
    else:
        lines = _everything(style)
    return "\n".join(lines)


def _everything(style: Style) -> Iterator[str]:
    yield "A Kanban board on which AI agents do the work.\n\nUsage: kanban COMMAND [options]"
    for title, groups in sections().items():
        yield "\n" + style(title, "strong")
        for word, verbs in groups.items():
            if verbs[0].name == word:
                yield _entry(word, verbs[0].summary, _COMMAND_COLUMN)
            else:
                yield _entry(word, " | ".join(verb.name.split()[1] for verb in verbs), _COMMAND_COLUMN)
    yield "\n" + style("With any command", "strong")
    yield from (_entry(label(one), about_parameter(one), _COMMAND_COLUMN) for one in COMMON)
    yield "\n`kanban COMMAND --help` describes a command. `kanban --version` prints the version."


def _group(word: str, style: Style) -> Iterator[str]:
    yield f"Usage: kanban {word} COMMAND [options]\n\n{style('Commands', 'strong')}"
    for groups in sections().values():
        for verb in groups.get(word, ()):
            yield _entry(verb.name.split()[1], verb.summary, _GROUP_COLUMN)
    yield f"\n`kanban {word} COMMAND --help` describes a command."


def _verb(verb: Verb, extra: Sequence[Parameter], style: Style) -> Iterator[str]:
    yield style.say(phrase("Usage: {usage}", usage=usage(verb, extra)))
    yield from ("\n" + fill(_said(paragraph, style), _WIDTH) for paragraph in _paragraphs(verb))
    if verb.aliases:
        aliases = ", ".join(f"kanban {alias}" for alias in verb.aliases)
        yield "\n" + style.say(phrase("Also: {aliases}", aliases=aliases))
    for title, flagged in ((phrase("Arguments"), False), (phrase("Options"), True)):
        if found := [one for one in (*verb.parameters, *extra, *COMMON) if bool(one.flag) is flagged]:
            yield "\n" + style(style.say(title), "strong")
            yield from (_entry(label(one), about_parameter(one, style), _PARAMETER_COLUMN) for one in found)


def _paragraphs(verb: Verb) -> list[str]:
    return [paragraph.replace("\n", " ") for paragraph in verb.description.split("\n\n")]


def _said(help: str, style: Style) -> str:
    """Return a verb's or a parameter's help in the reader's language, if the catalogue has it."""
    return style.say(Phrase.of(help.replace("{", "{{").replace("}", "}}"), {}))


def translated_help() -> set[str]:
    """Return the help that a catalogue must have: that of the commands that a chat uses every day."""
    found = {one.help for one in COMMON}
    for name in _EVERYDAY:
        verb = load()[name]
        found.update(_paragraphs(verb), (one.help for one in verb.parameters))
    return found


def _entry(name: str, about: str, column: int) -> str:
    return fill(about, _WIDTH, initial_indent=f"  {name} ".ljust(column), subsequent_indent="".ljust(column))


def usage(verb: Verb, extra: Sequence[Parameter] = ()) -> str:
    """Return the usage line. `extra` are flags that the surface adds."""
    named = [one for one in verb.parameters if not one.flag or one.required]
    words = [label(one) if one.required else f"[{label(one)}]" for one in named]
    if extra or len(named) < len(verb.parameters):
        words.append("[options]")
    return " ".join(["kanban", verb.name, *words])


def label(parameter: Parameter) -> str:
    """Return how a parameter is typed, such as "ID..." or "-f, --file FILE"."""
    if not parameter.flag:
        return f"{placeholder(parameter)}..." if shape(parameter).many else placeholder(parameter)
    flag = ", ".join(parameter.flag.split())
    return flag if shape(parameter).kind is bool else f"{flag} {placeholder(parameter)}"


def about_parameter(parameter: Parameter, style: Style = PLAIN) -> str:
    """Return its help, with its choices and default."""
    found = shape(parameter)
    notes = [_said(parameter.help, style)]
    if found.choices:
        notes.append(phrase("It takes: {names}.", names=", ".join(found.choices)))
    if found.many and parameter.flag:
        notes.append(phrase("Repeat it for more."))
    if parameter.default and not parameter.required:
        notes.append(phrase("Default: {default}.", default=parameter.default))
    if parameter.traits.reads_stdin:
        notes.append(phrase('"-" reads standard input.'))
    return " ".join(map(style.say, notes))
