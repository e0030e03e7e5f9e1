"""What a profile remembers for a tenant. Each note is a row, so runs that write at once lose nothing."""

from dataclasses import dataclass

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.errors import TooLarge, phrase


@dataclass(slots=True)
class Note:
    """One thing that a profile remembers."""

    id: int
    profile: str
    tenant: str | None
    text: str
    author: str
    created_at: float


NOTES = Table("memories", Note, tenant=lambda stored: stored or None)


def get(tx: Tx, note_id: int) -> Note | None:
    return NOTES.first(tx, "WHERE id = ? AND text <> ''", note_id)


def of(tx: Tx, profile: str, tenant: str | None) -> list[Note]:
    return NOTES.select(tx, "WHERE profile = ? AND tenant = ? AND text <> '' ORDER BY id", profile, tenant or "")


def everything(tx: Tx) -> list[Note]:
    return NOTES.select(tx, "WHERE text <> '' ORDER BY profile, tenant, id")


def add(tx: Tx, profile: str, tenant: str | None, text: str, author: str, replacing: Note | None = None) -> Note:
    """Add a memory. A replacement gets a new number, so that a run which saw only the old text cannot overwrite it."""
    if replacing:
        remove(tx, replacing)
    notes = of(tx, profile, tenant)
    if same := next((note for note in notes if note.text == text), None):
        return same
    # Shortening a note is always allowed, even in a memory that is over a limit which was lowered.
    if not replacing or len(text) > len(replacing.text):
        _check_room(tx, notes, text)
    note = NOTES.insert(tx, profile=profile, tenant=tenant or "", text=text, author=author, created_at=tx.now)
    tx.rows("DELETE FROM memories WHERE text = ''")
    return note


def _check_room(tx: Tx, notes: list[Note], text: str) -> None:
    limit = tx.settings.memory_chars
    used = sum(len(note.text) for note in notes)
    if used + len(text) > limit:
        raise TooLarge(
            phrase(
                "The note has {size:,} characters, and the memory has {left:,} of {limit:,} left (setting "
                "memory_chars). Shorten it, or first shorten or remove other notes.",
                size=len(text),
                left=max(0, limit - used),
                limit=limit,
            )
        )
    if len(notes) >= tx.settings.memory_notes:
        raise TooLarge(
            phrase(
                "The memory is at its limit of {limit:,} notes (setting memory_notes). Merge or remove some first.",
                limit=tx.settings.memory_notes,
            )
        )


def remove(tx: Tx, note: Note) -> None:
    """Empty a memory. Its row stays until a newer one exists, or SQLite would give out its number again."""
    tx.rows("UPDATE memories SET text = '' WHERE id = ?", note.id)
