"""Making profiles of ours from those of a Hermes home."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from crewboard.access.session import Session
from crewboard.board import imports, memory
from crewboard.domain.errors import CrewboardError, TooLarge
from crewboard.domain.text import cleaned, count, slug
from crewboard.hermes import profiles
from crewboard.profiles import skills
from crewboard.profiles.profile import DEFAULT_TOOLSETS, SETTINGS_FILE, SOUL_FILE
from crewboard.services.hermes_import.report import Imported
from crewboard.settings.config_files import edit_toml, read_text, write_text

Memories = dict[str, list[str]]
_MARK = ".from-hermes"  # tells a profile of an earlier import from one of ours


def import_profiles(session: Session, folders: dict[str, Path], report: Imported, failures: list[str]) -> Memories:
    """Copy the profiles that are not here yet. Return the memories of all that came from Hermes, now or earlier."""
    session.home.make()
    session.home.profiles.mkdir(exist_ok=True)
    found = {}
    for name, source in folders.items():
        try:
            target = session.home.profiles / slug(name, "profile")
            if not target.exists():
                report.notes += [f"{name}: {note}" for note in _copy(source, target)]
                report.profiles.append(target.name)
            if (target / _MARK).exists():
                found[target.name] = profiles.notes(source)
            else:
                report.notes.append(f"{name}: yours stays; nothing was taken from {source}")
        except (CrewboardError, OSError) as error:
            failures.append(f'The profile "{name}" was not imported. {error}')
    if report.profiles:
        report.notes.append("They have the file and memory tools. `kanban profiles edit NAME --toolsets` gives more.")
    return found


def _copy(source: Path, target: Path) -> list[str]:
    options, notes = profiles.options(source)
    with TemporaryDirectory(prefix=".new-", dir=target.parent) as holder:
        draft = Path(holder, target.name) / "skills"
        draft.mkdir(parents=True)
        if (source / "skills").is_dir():
            notes += _copy_skills(source / "skills", draft)
        edit_toml(draft.parent / SETTINGS_FILE, {**options, "toolsets": [*DEFAULT_TOOLSETS, "memory"]})
        write_text(draft.parent / SOUL_FILE, read_text(source / SOUL_FILE, may_guess=True))
        write_text(draft.parent / _MARK, "")
        draft.parent.rename(target)
    return notes + [f"a skill cannot be used yet: {skill.error}" for skill in skills.of(target) if skill.error]


def _copy_skills(source: Path, target: Path) -> list[str]:
    """Copy skills at any depth, with what their links lead to. Return a note for each that is left out."""
    notes = []
    skip: dict[str, list[str]] = {}
    for folder, inner, files in os.walk(source, followlinks=True):
        left = [name for name in inner if _leads_back(Path(folder, name))]
        notes += [f"{Path(folder, name)} was not copied: it is a loop of links" for name in left]
        if folder == str(source):
            left += [name for name in inner + files if name.startswith(".")]  # Hermes's own records and archive
        skip[folder] = left
        inner[:] = [name for name in inner if name not in left]
    for file in skills.files(source.parent):
        if file.relative_to(source).parts[0].startswith("."):
            notes.append(f"the skill in {file.parent} was not copied: its folder is hidden")
    return notes + copy_folder(source, target, links=False, skip=skip)


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(above.resolve().is_relative_to(folder.resolve()) for above in folder.parents)


def copy_folder(source: Path, target: Path, *, links: bool, skip: dict[str, list[str]] | None = None) -> list[str]:
    """Copy a folder, and return a note for each file left out, such as a socket. `links` keeps links as links."""
    try:
        shutil.copytree(source, target, links, lambda at, _: (skip or {}).get(str(at), []), dirs_exist_ok=True)
    except shutil.Error as error:
        return [f"{path} was not copied: {cause}" for path, _, cause in error.args[0]]
    return []


def remember(board: Session, wanted: Memories, report: list[str]) -> int:
    """Give each profile its notes on this board, once. Return how many were added."""
    added = 0
    with board.write() as tx:
        for name, notes in wanted.items():
            if not notes or not imports.first_memory(tx, name):
                continue
            left = 0
            for text in cleaned(notes, board.current.mask):
                try:
                    memory.add(tx, name, None, text, "hermes")
                except TooLarge:
                    left += 1
            added += len(notes) - left
            if left:
                report.append(f"{name}: {count(left, 'note')} did not fit (settings memory_chars and memory_notes)")
    return added
