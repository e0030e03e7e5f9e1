"""Write docs/reference from the verbs, the agent's tools, the settings and the providers. `make docs` runs this."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from genai_prices import Usage, calc_price

import crewboard.cli.main  # noqa: F401  (it adds the command line's own verbs)
from crewboard.agent import board_tools, toolset_loader
from crewboard.agent.toolsets import kanban
from crewboard.calls import manual
from crewboard.calls.parameters import Parameter
from crewboard.calls.parser import COMMON
from crewboard.calls.verb import Verb
from crewboard.domain.lazy_dataclasses import MISSING
from crewboard.profiles.mcp_servers import Server
from crewboard.profiles.profile import DEFAULT_TOOLSETS, Profile, toolset_names
from crewboard.settings import providers
from crewboard.settings.config import Settings
from crewboard.settings.config_files import documented

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
_NOTICE = "<!-- Generated from the source by `make docs`. -->"
_PRICED_AT = datetime(2027, 1, 4, 12, tzinfo=UTC)  # some prices depend on the hour, and the page must not


def pages() -> dict[str, str]:
    made = {"commands.md": _commands(), "tools.md": _tools(), "settings.md": _settings(), "providers.md": _providers()}
    return {name: "\n\n".join([_NOTICE, *filter(None, blocks)]) + "\n" for name, blocks in made.items()}


def _prose(text: str) -> str:
    """Outside code spans, a docstring's <, * and $ are text and not Markdown."""
    return re.sub(r"`[^`]*`|([<*$])", lambda match: f"\\{match[1]}" if match[1] else match[0], text)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = [[" ".join(_prose(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *body]) if body else ""


def _parameters(parameters: Iterable[Parameter]) -> str:
    return _table(("Argument", "Meaning"), ((f"`{manual.label(p)}`", manual.about_parameter(p)) for p in parameters))


def _commands() -> Iterator[str]:
    sections = {
        title: sorted((verb for verbs in groups.values() for verb in verbs), key=lambda verb: verb.name)
        for title, groups in manual.sections().items()
    }
    yield "# Commands"
    links = {title: (f"[{v.name}](#{v.name.replace(' ', '-')})" for v in verbs) for title, verbs in sections.items()}
    yield _table(("To", "Commands"), ((title, ", ".join(found)) for title, found in links.items()))
    yield "## With any command"
    yield _parameters(COMMON)
    yield (
        "The exit code is 0 when done, 1 when refused or failed, and 2 for wrong usage. Errors go to standard error; "
        'under `--json` they read `{"error": {"code": …, "message": …}}`. Times in JSON are whole Unix seconds. '
        "An unambiguous prefix stands for a card's id. After `--`, every word is text. `NO_COLOR` turns colour off."
    )
    for title, verbs in sections.items():
        yield f"## {title}"
        for verb in verbs:
            yield from _command(verb)


def _command(verb: Verb) -> Iterator[str]:
    extra = verb.terminal_flags
    yield f"### {verb.name}"
    yield f"```text\n{manual.usage(verb, extra)}\n```"
    yield _prose(verb.description)
    notes = [f"Also `kanban {alias}`." for alias in verb.aliases]
    yield " ".join([*notes, *["Workers may use it."] * verb.for_runs])
    yield _parameters([*verb.parameters, *extra])


def _tools() -> Iterator[str]:
    yield "# The agent's tools"
    defaults = ", ".join(f"`{name}`" for name in DEFAULT_TOOLSETS)
    yield f"A profile's `toolsets` choose what its agent can call. The default is {defaults}; `kanban` is always on."
    yield "`skills` is on for a profile that has skills."
    groups = {f"Toolset `{toolset}`": toolset_loader.load([toolset]) for toolset in (*toolset_names(), "skills")}
    special = {
        "Only for a reviewer": map(kanban.as_tool, board_tools.FOR_A_REVIEW),
        "Only for the card that `specify` puts up": map(kanban.as_tool, board_tools.FOR_A_SPECIFICATION),
        "Only for an orchestrator that has a goal to change": map(kanban.as_tool, board_tools.FOR_REPLANNING),
        "Only while answering a chat": kanban.FOR_A_CHAT_TURN,
    }
    groups |= {heading: {tool.definition.name: tool for tool in tools} for heading, tools in special.items()}
    for heading, tools in groups.items():
        yield f"## {heading}"
        for name, tool in sorted(tools.items()):
            schema = tool.definition.parameters_json_schema
            yield f"### `{name}`"
            yield _prose(tool.definition.description or "")
            yield "It ends the run." * tool.ends_run
            required = schema.get("required", ())
            rows = (
                (f"`{key}`", _type(one, schema), "yes" * (key in required), one.get("description", ""))
                for key, one in schema["properties"].items()
            )
            yield _table(("Argument", "Type", "Required", "Meaning"), rows)


def _type(schema: dict[str, Any], whole: dict[str, Any]) -> str:
    if "$ref" in schema:
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(_type(choice, whole) for choice in schema["anyOf"])
    return f"list of {_type(schema['items'], whole)}" if schema.get("items") else str(schema.get("type", "object"))


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield "A change applies from the next run, with no restart."
    yield "## The home's `config.toml`"
    yield (
        "Change one with `kanban config set NAME VALUE`. A variable `KANBAN_NAME`, in the environment or in the home's "
        "`.env`, overrides the file."
    )
    yield _fields(Settings)
    yield "## A profile's `profile.toml`"
    yield "Change one with `kanban profiles edit`, or edit `profiles/NAME/profile.toml` in the home."
    yield _fields(Profile)
    yield "## An `[mcp.NAME]` table in `profile.toml`"
    yield _fields(Server)


def _providers() -> Iterator[str]:
    yield "# Providers"
    yield (
        "[Models and providers](../providers.md) says how to use them. **Every hosted provider has run only against a "
        "fake.** Windows and prices are the usual model's, from the genai-prices package: US dollars for a million "
        f"tokens in short requests, at {_PRICED_AT:%H:%M} UTC on {_PRICED_AT:%Y-%m-%d}. A blank is not known."
    )
    rows = []
    for one in providers.installed():
        names = [f"`{name}`" if name else "" for name in (one.name, one.key_variable, one.address, one.usual_model)]
        rows.append([*names, *_window_and_prices(one)])
    yield _table(("Provider", "Key", "Address", "Usual model", "Window", "In", "Out"), rows)


def _window_and_prices(provider: providers.Provider) -> list[str]:
    with suppress(LookupError):
        usage = Usage(input_tokens=1000, output_tokens=1000)
        found = calc_price(
            usage, provider.usual_model, provider_api_url=provider.address, genai_request_timestamp=_PRICED_AT
        )
        window = found.model.context_window
        return [f"{window:,}" if window else "", f"{found.input_price * 1000:.2f}", f"{found.output_price * 1000:.2f}"]
    return ["", "", ""]


def _fields(record: type) -> str:
    rows = (
        (
            f"`{name}`",
            "" if field.default in (MISSING, None, "") else f"`{json.dumps(field.default)}`",
            field.metadata["about"],
        )
        for name, field in documented(record).items()
    )
    return _table(("Setting", "Default", "Meaning"), rows)


if __name__ == "__main__":
    for file_name, page in pages().items():
        (FOLDER / file_name).write_text(page, encoding="utf-8")
