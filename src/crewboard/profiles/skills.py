"""A profile's skills: each is a folder in its `skills/`, with a `SKILL.md` and any files that it needs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.errors import Invalid, NotFound, suggestion
from crewboard.domain.text import one_line
from crewboard.settings.config_files import read_text

FILE = "SKILL.md"


class Skill(NamedTuple):
    name: str
    folder: Path
    description: str = ""
    text: str = ""
    error: str | None = None  # why it cannot be used


def files(profile_folder: Path) -> list[Path]:
    """Return each skill's file. Collections often group their skills by topic, so one more level is searched."""
    root = profile_folder / "skills"
    name = "".join(f"[{c.upper()}{c.lower()}]" for c in FILE)
    direct = sorted(root.glob(f"[!.]*/{name}"))
    taken = {file.parent for file in direct}
    return direct + sorted(file for file in root.glob(f"[!.]*/[!.]*/{name}") if file.parents[1] not in taken)


def of(profile_folder: Path) -> list[Skill]:
    found: dict[str, Skill] = {}
    for file in files(profile_folder):
        try:
            skill = _read(file)
        except (Invalid, OSError) as error:
            skill = Skill(file.parent.name.lower(), file.parent, error=str(error))
        if twin := found.get(skill.name):
            skill = skill._replace(error=f'{twin.folder} and {skill.folder} are both "{skill.name}". Rename one.')
        found[skill.name] = skill
    return list(found.values())


def _read(file: Path) -> Skill:
    import yaml

    parts = re.fullmatch(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", read_text(file), re.DOTALL | re.MULTILINE)
    try:
        front = yaml.load("\n" + parts[1], yaml.BaseLoader) if parts else None  # this loader builds only text
    except yaml.YAMLError as error:
        raise Invalid(f'{file}: {one_line(str(error))} Put quotes around a value that holds ": ".') from None
    if not (parts and isinstance(front, dict) and front.get("description")):
        raise Invalid(f'{file} must start with "name:" and "description:" between two lines of "---".')
    name = one_line(str(front.get("name") or file.parent.name), 64).lower()
    return Skill(name, file.parent, one_line(str(front["description"]), 1024), parts[2].strip())


def pick(names: Sequence[str], *profile_folders: Path) -> list[Skill]:
    """Return the named skills, from any of these profiles. A skill answers to its name, and to its folder's."""
    if not names:
        return []
    skills = [skill for folder in profile_folders for skill in of(folder)]
    known = {skill.folder.name.lower(): skill for skill in skills} | {skill.name: skill for skill in skills}
    picked = []
    for name in names:
        skill = known.get(name.strip().lower())
        if not skill:
            raise _unknown(one_line(name, 64), sorted({one.name for one in skills}), profile_folders)
        if skill.error:
            raise Invalid(skill.error)
        picked.append(skill)
    return list(dict.fromkeys(picked))


def _unknown(name: str, known: list[str], folders: Sequence[Path]) -> NotFound:
    lacks = f'The profile "{folders[0].name}" has no' if len(folders) == 1 else "No profile has the"
    home = folders[0] if len(folders) == 1 else Path("profiles/NAME")
    listing = f" There are: {one_line(', '.join(known), 500)}." if known else ""
    return NotFound(
        f'{lacks} skill "{name}".{suggestion(name, known)}{listing} A new one goes in {home / "skills" / name / FILE}'
    )
