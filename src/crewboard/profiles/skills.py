"""A profile's skills: each is a folder under its `skills/`, with a `SKILL.md` and any files that it needs."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crewboard.domain.errors import Invalid, NotFound, TooLarge, suggestion
from crewboard.domain.text import one_line
from crewboard.settings.config_files import read_text

FILE = "SKILL.md"
MOST_FOLDERS = 50_000
_NOT_SEARCHED = (".git", ".venv", "node_modules", "__pycache__")
_FRONT_MATTER = r"(?ms)\s*---+[^\S\n]*\n(.*?)^[^\S\n]*---+[^\S\n]*$(.*)"


class Skill(NamedTuple):
    name: str
    file: Path
    description: str = ""
    text: str = ""
    error: str | None = None  # why it cannot be used

    @property
    def folder(self) -> Path:
        return self.file.parent


def files(profile_folder: Path) -> Iterator[Path]:
    """Yield each skill's file, the least deep first. Links are followed, and no folder is searched twice."""
    root = str(profile_folder / "skills")
    waiting = deque([(root, os.path.realpath(root))])
    seen = set()
    while waiting:
        folder, real = waiting.popleft()
        if real in seen:
            continue
        seen.add(real)
        if len(seen) > MOST_FOLDERS:
            raise TooLarge(f"{root} holds over {MOST_FOLDERS:,} folders. Keep only the skills that the profile needs.")
        for entry in _entries(folder):
            if entry.name.lower() == FILE.lower():
                yield Path(entry.path)
            inner = _folder_behind(entry, real)
            if inner and entry.name not in _NOT_SEARCHED:
                waiting.append((entry.path, inner))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def _folder_behind(entry: os.DirEntry[str], real_parent: str) -> str | None:
    """Return the real path of the folder that this entry is or links to, unless that leads back up."""
    if not entry.is_symlink():
        return os.path.join(real_parent, entry.name) if entry.is_dir() else None
    target = os.path.realpath(entry)
    leads_up = Path(real_parent).is_relative_to(target)
    return target if os.path.isdir(target) and not leads_up else None


def exist(profile_folder: Path) -> bool:
    return any(files(profile_folder))


def folders(profile_folder: Path) -> list[Path]:
    """Return the real folders that hold the skills: `skills/` itself, and those that it links to."""
    found = [file.parent.resolve() for file in files(profile_folder)]
    if not found:
        return []
    root = (profile_folder / "skills").resolve()
    return [root, *(folder for folder in found if not folder.is_relative_to(root))]


def of(profile_folder: Path) -> list[Skill]:
    """Return the profile's skills. Copies count once, and a second skill of one name is called by its path."""
    found: dict[str, Skill] = {}
    for skill in sorted(map(_read, files(profile_folder)), key=lambda one: not _is_in_own_folder(one)):
        twin = found.get(skill.name)
        if not twin:
            found[skill.name] = skill
        elif skill.error or skill.text != twin.text:
            path = skill.folder.relative_to(profile_folder).as_posix().lower()
            found[path] = skill._replace(name=path)
    return list(found.values())


def _is_in_own_folder(skill: Skill) -> bool:
    """Whether it can be used and its folder has its name, which gives it the first claim to that name."""
    return skill.name == skill.folder.name.lower() and not skill.error


def _read(file: Path) -> Skill:
    """Read a skill. With no name it takes its folder's, and with no description its first line."""
    name = file.parent.name.lower()
    try:
        text = read_text(file, may_guess=True)
    except Invalid as error:
        return Skill(name, file, error=str(error))
    front = ""
    if parts := re.fullmatch(_FRONT_MATTER, text):
        front, text = parts.groups()
    text = text.strip()
    description = _field(front, "description") or text.partition("\n")[0].lstrip("# ")
    if not description:
        return Skill(name, file, error=f"{file} has no description and no instructions.")
    given_name = _field(front, "name").partition(" #")[0]
    return Skill(one_line(given_name or name, 64).lower(), file, one_line(description, 1024), text)


def _field(front: str, key: str) -> str:
    """Return one value of the front matter, which is often not valid YAML as a whole."""
    found = re.search(rf"""(?im)^["']?{key}["']?[^\S\n]*[:：](.*(?:\n(?:[^\S\n].*)?$)*)""", front)
    if not found:
        return ""
    value = found[1].strip()
    if value.startswith(("'", '"')):
        import yaml

        with suppress(yaml.YAMLError):
            return str(yaml.load(value, yaml.BaseLoader))  # this loader builds only text
    return re.sub(r"\A[|>][-+\d]*\s", "", value).strip()


def pick(names: Sequence[str], *profile_folders: Path) -> list[Skill]:
    """Return the named skills, from any of these profiles. A skill answers to its name, and to its folder's."""
    wanted = [name.strip().lower() for name in names]
    picked = [_by_folder(name, profile_folders) or _among_all(name, profile_folders) for name in wanted]
    return list(dict.fromkeys(picked))


def _by_folder(name: str, profile_folders: Sequence[Path]) -> Skill | None:
    """Find a skill in the folder of its name, which spares reading the rest of a large collection."""
    likely = (file for folder in profile_folders for file in files(folder) if file.parent.name.lower() == name)
    return next(filter(_is_in_own_folder, map(_read, likely)), None)


def _among_all(name: str, profile_folders: Sequence[Path]) -> Skill:
    skills = [skill for folder in profile_folders for skill in of(folder)]
    known = {skill.folder.name.lower(): skill for skill in skills} | {skill.name: skill for skill in skills}
    skill = known.get(name)
    if not skill:
        raise _unknown(one_line(name, 64), sorted({one.name for one in skills}), profile_folders)
    if skill.error:
        raise Invalid(skill.error)
    return skill


def _unknown(name: str, known: list[str], folders: Sequence[Path]) -> NotFound:
    lacks = f'The profile "{folders[0].name}" has no' if len(folders) == 1 else "No profile has the"
    home = folders[0] if len(folders) == 1 else Path("profiles/NAME")
    listing = f" There are: {one_line(', '.join(known), 500)}." if known else ""
    return NotFound(
        f'{lacks} skill "{name}".{suggestion(name, known)}{listing} A new one goes in {home / "skills" / name / FILE}'
    )
