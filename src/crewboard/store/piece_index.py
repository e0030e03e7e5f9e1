"""Sets of numbers, and finding those that hold some given numbers. Each database has its own index for that."""

from collections.abc import Collection, Mapping

from crewboard.store.dumps import Query


def _array(pieces: Collection[int]) -> str:
    return "{" + ",".join(map(str, pieces)) + "}"


def _words(pieces: Collection[int]) -> str:
    return " ".join(map(str, pieces))


def put(query: Query, sets: Mapping[int, Collection[int]], *, postgres: bool) -> None:
    """Store each set under its key, in place of any that is there."""
    if postgres:
        row, written = "(?, ?::text::integer[])", _array
        sql = "INSERT INTO search_pieces VALUES {} ON CONFLICT (seq) DO UPDATE SET pieces = excluded.pieces"
    else:
        row, written = "(?, ?)", _words
        sql = "INSERT OR REPLACE INTO search_pieces (rowid, pieces) VALUES {}"
    if sets:
        values = [value for key in sorted(sets) for value in (key, written(sets[key]))]
        query(sql.format(", ".join([row] * len(sets))), *values)


def holding(query: Query, pieces: Collection[int], above: int, up_to: int, *, postgres: bool) -> list[int]:
    """Return the keys in a range whose sets have all these pieces."""
    if postgres:
        sql = "SELECT array_agg(seq) FROM search_pieces WHERE pieces @> ?::text::integer[] AND seq > ? AND seq <= ?"
        return query(sql, _array(pieces), above, up_to)[0][0] or []
    sql = "SELECT rowid FROM search_pieces WHERE search_pieces MATCH ? AND rowid > ? AND rowid <= ?"
    return [key for (key,) in query(sql, _words(pieces), above, up_to)]


def clear(query: Query, *, postgres: bool) -> None:
    """Remove every set. SQLite's DELETE would only mark them as deleted."""
    query(
        "DELETE FROM search_pieces" if postgres else "INSERT INTO search_pieces (search_pieces) VALUES ('delete-all')"
    )
