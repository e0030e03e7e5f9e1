"""Boards, profiles and settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from crewboard.domain import clock
from crewboard.domain.states import Status
from crewboard.profiles import skills
from crewboard.profiles.profile import SOUL_FILE, Profile
from crewboard.rendering.style import Cell, Style, facts, indented, line, table
from crewboard.settings.config_files import documented

if TYPE_CHECKING:  # a command imports only its own verb
    from crewboard.verbs.boards import BoardInfo, Stats
    from crewboard.verbs.config import Setting
    from crewboard.verbs.hosts import HostInfo
    from crewboard.verbs.profiles import Role


def _counts(by_status: Mapping[str, int]) -> str:
    return ", ".join(f"{by_status[status]:,} {status}" for status in Status if by_status.get(status)) or "no cards"


def stats(tally: Stats, style: Style) -> Iterator[str]:
    statuses = [status for status in Status if status is not Status.ARCHIVED]
    rows: list[list[Cell]] = [["", *((status, "faint") for status in statuses)]]
    for name, counts in [*sorted(tally.by_assignee.items()), ("(all cards)", tally.by_status)]:
        rows.append([name, *(f"{counts.get(status, 0):,}".rjust(len(status)) for status in statuses)])
    yield from table(rows, style)
    if tally.spend.requests:
        spent = [*tally.spend_by_profile.items(), *((f"[{t}]", one) for t, one in tally.spend_by_tenant.items() if t)]
        yield ""
        yield from table([[name, str(one)] for name, one in (*spent, ("(all cards)", tally.spend))], style)
    if tally.oldest_ready_age_seconds is not None:
        yield f"The oldest ready card has waited {clock.span(tally.oldest_ready_age_seconds)}."
    if tally.paused:
        yield style(f"The board is paused ({line(tally.paused)}). `kanban resume` lets cards start.", "warning")


def boards(found: Sequence[BoardInfo], style: Style) -> Iterator[str]:
    def row(one: BoardInfo) -> list[Cell]:
        about = _counts(one.counts) + (f"; paused ({one.paused})" if one.paused else "")
        name = "" if one.name == one.slug else one.name
        return [("*" if one.is_current else "", "good"), one.slug, name, (one.error, "bad") if one.error else about]

    return table([row(one) for one in found], style)


def board(info: BoardInfo, style: Style) -> Iterator[str]:
    yield f"Board {style(info.slug, 'strong')}{' (current)' * info.is_current}"
    name = None if info.name == info.slug else info.name
    yield from facts(
        {"name": name, "cards": _counts(info.counts), "paused": info.paused, "folder": info.path}, style, "  "
    )


def roles(found: Sequence[Role], style: Style) -> Iterator[str]:
    if not found:
        yield "No profiles. To make one: kanban profiles create NAME"
    rows: list[list[Cell]] = [
        [
            (one.name, "strong"),
            one.runs or "-",
            _counts(one.counts),
            (one.error, "bad") if one.error else one.description,
        ]
        for one in found
    ]
    yield from table(rows, style)


def hosts(found: Sequence[HostInfo], style: Style) -> Iterator[str]:
    def row(one: HostInfo) -> list[Cell]:
        since = f" since {clock.local(one.seen_at)}" if one.state == "down" and one.seen_at else ""
        state: Cell = (one.state + since, "good" if one.state == "up" else "warning")
        return [("*" * one.is_this_host, "good"), one.name, state, f"{one.busy}/{one.slots} busy", ", ".join(one.roles)]

    return table([row(one) for one in found], style)


def profile(role: Profile, style: Style) -> Iterator[str]:
    yield f"Profile {style(role.name, 'strong')}"
    values = {name: getattr(role, name) for name in documented(Profile)}
    values |= {"mcp": list(role.mcp), "skills": [one.error or one.name for one in skills.of(role.path)]}
    if role.is_agent:
        values |= {
            "model": role.model or "the default (kanban config get model)",
            "instructions": role.path / SOUL_FILE,
        }
    else:
        del values["toolsets"]
    yield from facts(values | {"folder": role.path}, style, "  ")


def value(setting: Setting) -> str:
    return "" if setting.value is None else indented(str(setting.value), "")


def changed_setting(setting: Setting) -> str:
    return f"{line(setting.key)} is " + ("not set." if setting.value is None else f"now {value(setting)}")


def settings(found: Sequence[Setting], style: Style) -> Iterator[str]:
    return table([[one.key, value(one) or ("-", "faint"), (one.about, "faint")] for one in found], style)
