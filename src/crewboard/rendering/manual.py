"""Help, derived from the verbs."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from crewboard.calls.all_verbs import VERBS
from crewboard.calls.parser import COMMON, PIPED, Extra, placeholder, shape
from crewboard.calls.registry import REQUIRED, Parameter, Verb
from crewboard.rendering.style import PLAIN, Style

_WIDTH = 100
_COLUMN = 26
_SECTIONS = {
    "Get started": "demo run setup init doctor",
    "Put up work": "create workflow swarm cron specify decompose edit assign link unlink attach comment",
    "Look": "list show why graph runs history log attachments context stats events watch tail wait",
    "Steer": "respond answer approve request-changes block unblock promote shelve move retry reclaim cancel "
    "archive undo pause resume",
    "Be told": "notify-subscribe notify-list notify-unsubscribe",
    "Work a card yourself": "claim heartbeat complete specified",
    "Run the crew": "gateway dashboard mcp dispatch hosts profiles memory",
    "Keep house": "boards config backup restore gc purge import completion",
}


def sections() -> dict[str, dict[str, list[Verb]]]:
    """Every verb, under its heading and its first word. One that has no heading comes last."""
    groups: dict[str, list[Verb]] = {}
    for verb in VERBS.values():
        groups.setdefault(verb.name.split()[0], []).append(verb)
    placed = {title: {w: groups.pop(w) for w in words.split() if w in groups} for title, words in _SECTIONS.items()}
    return {title: found for title, found in (placed | {"More": groups}).items() if found}


def help_text(topic: str, extra: Extra | None = None, style: Style = PLAIN) -> str:
    if verb := VERBS.get(topic):
        return "\n".join(_verb(verb, (extra or {}).get(topic, ()), style))
    return "\n".join(_group(topic, style) if topic else _everything(style))


def _everything(style: Style) -> Iterator[str]:
    yield "A Kanban board on which AI agents do the work.\n\nUsage: kanban COMMAND [options]"
    for title, groups in sections().items():
        yield "\n" + style(title, "strong")
        for word, verbs in groups.items():
            about = VERBS[word].summary if word in VERBS else " | ".join(verb.name.split()[1] for verb in verbs)
            yield _entry(word, about, 21)
    yield "\n" + style("With any command", "strong")
    yield from (_entry(label(one), about_parameter(one), 21) for one in COMMON)
    yield "\n`kanban COMMAND --help` describes a command. `kanban --version` prints the version."


def _group(word: str, style: Style) -> Iterator[str]:
    yield f"Usage: kanban {word} COMMAND [options]\n\n{style('Commands', 'strong')}"
    for name, verb in VERBS.items():
        if name.startswith(f"{word} "):
            yield _entry(name.split()[1], verb.summary, 12)
    yield f"\n`kanban {word} COMMAND --help` describes a command."


def _verb(verb: Verb, extra: Sequence[Parameter], style: Style) -> Iterator[str]:
    yield f"Usage: {usage(verb, extra)}"
    yield from ("\n" + fill(paragraph, _WIDTH) for paragraph in verb.description.split("\n\n"))
    if verb.aliases:
        yield f"\nAlso: {', '.join(f'kanban {alias}' for alias in verb.aliases)}"
    for title, flagged in (("Arguments", False), ("Options", True)):
        if found := [one for one in (*verb.parameters, *extra, *COMMON) if bool(one.flag) is flagged]:
            yield "\n" + style(title, "strong")
            yield from (_entry(label(one), about_parameter(one), _COLUMN) for one in found)


def _entry(name: str, about: str, column: int) -> str:
    return fill(about, _WIDTH, initial_indent=f"  {name} ".ljust(column), subsequent_indent=" " * column)


def usage(verb: Verb, extra: Sequence[Parameter] = ()) -> str:
    needed = [one for one in verb.parameters if not one.flag or one.default is REQUIRED]
    words = [label(one) if one.default is REQUIRED else f"[{label(one)}]" for one in needed]
    return " ".join(["kanban", verb.name, *words, *["[options]"] * bool(extra or len(needed) < len(verb.parameters))])


def label(parameter: Parameter) -> str:
    if not parameter.flag:
        return placeholder(parameter) + "..." * shape(parameter).many
    flag = ", ".join(parameter.flag.split())
    return flag if shape(parameter).kind is bool else f"{flag} {placeholder(parameter)}"


def about_parameter(parameter: Parameter) -> str:
    found, notes = shape(parameter), [parameter.help]
    if found.choices:
        notes.append(f"It takes: {', '.join(found.choices)}.")
    if found.many and parameter.flag:
        notes.append("Repeat it for more.")
    if parameter.default and parameter.default is not REQUIRED:
        notes.append(f"Default: {parameter.default}.")
    if parameter.name in PIPED:
        notes.append('"-" reads standard input.')
    return " ".join(notes)
