"""A database's rows as files that either database can load. Tables and columns are asked of the database."""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from crewboard.domain.errors import Invalid
from crewboard.store.database import Database, Row, migrations, version_table

Query = Callable[..., list[Row]]
_CONTENTS = "tables.json"
_PAGE = 100


def tables(query: Query, *, postgres: bool) -> dict[str, list[str]]:
    """Return each table's columns. Tables come in order of creation, so each follows those that it refers to.

    The search's index is left out, as it is made again from the others.
    """
    sql = """SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
             WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB 'search_*'
             ORDER BY t.rowid, c.cid"""
    if postgres:
        sql = """SELECT relname, attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
                 WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
                 AND relkind = 'r' AND attnum > 0 AND NOT attisdropped AND NOT starts_with(relname, 'search_')
                 ORDER BY pg_class.oid, attnum"""
    found: dict[str, list[str]] = {}
    for table, column in query(sql):
        found.setdefault(table, []).append(column)
    return found


def _listed(columns: list[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def table_rows(query: Query, table: str, columns: list[str], *, postgres: bool) -> Iterator[Row]:
    """Yield a table's rows, oldest first, as a task may refer to an older one."""
    if postgres:
        query(f'DECLARE dump NO SCROLL CURSOR FOR SELECT {_listed(columns)} FROM "{table}" ORDER BY 1')
        while page := query(f"FETCH {_PAGE} FROM dump"):
            yield from page
        query("CLOSE dump")
        return
    sql = f'SELECT rowid, {_listed(columns)} FROM "{table}" WHERE rowid > ? ORDER BY 1 LIMIT {_PAGE}'
    last = -(2**63)
    while page := query(sql, last):
        last = page[-1][0]
        yield from (row[1:] for row in page)


def _from_bytes(value: bytes) -> dict[str, str]:
    return {"base64": b64encode(value).decode()}


def _row(line: bytes) -> list[Any]:
    return [b64decode(value["base64"]) if isinstance(value, dict) else value for value in json.loads(line)]


def dump(query: Query, name: str, folder: Path, without: Collection[str], *, postgres: bool) -> None:
    """Write one line of JSON for each row. The caller holds the snapshot."""
    contents = {}
    for table, columns in tables(query, postgres=postgres).items():
        if table in without:
            continue
        written = 0
        with (folder / f"{table}.jsonl").open("w", encoding="utf-8") as file:
            for row in table_rows(query, table, columns, postgres=postgres):
                file.write(json.dumps(row, ensure_ascii=False, default=_from_bytes) + "\n")
                written += 1
        contents[table] = {"columns": columns, "rows": written}
    version = query(f"SELECT schema_version FROM {version_table(name)}")[0][0]
    (folder / _CONTENTS).write_text(json.dumps({"schema_version": version, "tables": contents}))


def saved_rows(folder: Path, table: str) -> Iterator[dict[str, Any]]:
    """Yield a dumped table's rows, by column name. There are none if the dump has no such table."""
    saved = json.loads((folder / _CONTENTS).read_bytes())["tables"].get(table)
    if not saved:
        return
    with (folder / f"{table}.jsonl").open("rb") as file:
        for line in file:
            yield dict(zip(saved["columns"], _row(line), strict=True))


def _load(database: Database, folder: Path | None, postgres: bool) -> None:
    """Build the schema that the rows were written for, fill it, and then run the later migrations."""
    if not folder:
        database.build()
        return
    contents = json.loads((folder / _CONTENTS).read_bytes())
    scripts = migrations(database.name)
    version = contents["schema_version"]
    if version > len(scripts):
        raise Invalid(
            f"The archive has schema version {version}, and this Crewboard knows up to {len(scripts)}. "
            "Upgrade Crewboard to load it."
        )
    database.apply(scripts[:version], 0)
    known = tables(database.rows, postgres=postgres)
    for table, saved in contents["tables"].items():
        if table not in known or not set(saved["columns"]) <= set(known[table]):
            raise ValueError(f'the table "{table}" does not fit schema version {version}')
    for table in known:
        saved = contents["tables"].get(table)
        if saved:
            _fill(database, table, saved["columns"], folder / f"{table}.jsonl", saved["rows"])
    if postgres:
        continue_keys(database)
    database.apply(scripts, version)


def continue_keys(database: Database) -> None:
    """Have PostgreSQL give out keys above those that were loaded. SQLite does so by itself."""
    sql = """SELECT table_name, column_name FROM information_schema.columns
             WHERE table_schema = current_schema() AND is_identity = 'YES'"""
    for table, key in database.rows(sql):
        database.rows(f'SELECT setval(pg_get_serial_sequence(?, ?), MAX("{key}")) FROM "{table}"', table, key)


def _fill(database: Database, table: str, columns: list[str], path: Path, expected: int) -> None:
    database.rows(f'DELETE FROM "{table}"')  # a migration may have put rows there
    sql = f'INSERT INTO "{table}" ({_listed(columns)}) VALUES ({", ".join("?" * len(columns))})'
    with path.open("rb") as file:
        while page := [_row(line) for line in islice(file, _PAGE)]:
            database.many(sql, page)
    found = database.rows(f'SELECT COUNT(*) FROM "{table}"')[0][0]
    if found != expected:
        raise ValueError(f'the table "{table}" has {found} rows of {expected}')


@contextmanager
def into_sqlite(rows: Path | None, folder: Path, name: str, last_run: int) -> Iterator[Database]:
    """Load a dump, or nothing, into a new file in a folder that is not yet in place. It is committed on leaving."""
    from crewboard.store.sqlite import Sqlite

    with closing(Sqlite(name, folder, 0, create=True)) as database:
        if last_run:  # only such a key has a counter of its own
            database.serial += " AUTOINCREMENT"
        with database.transaction(write=True):
            _load(database, rows, postgres=False)
            if last_run:
                database.rows("DELETE FROM sqlite_sequence WHERE name = 'runs'")
                database.rows("INSERT INTO sqlite_sequence VALUES ('runs', ?)", last_run)
            yield database
        database.script("PRAGMA journal_mode = WAL")


@contextmanager
def into_postgres(rows: Path | None, url: str, name: str, last_run: int) -> Iterator[Database]:
    """Load a dump, or nothing, into a schema that nobody sees until it takes its name, on leaving."""
    from crewboard.store.postgres import Postgres

    draft = f"incoming_{os.urandom(6).hex()}"
    with closing(Postgres(url, name, 30)) as database, database.transaction(write=False):
        schema = database.rows("SHOW search_path")[0][0]
        database.script(f"CREATE SCHEMA {draft}; SET LOCAL search_path = {draft}")
        _load(database, rows, postgres=True)
        if last_run:
            database.rows(
                "SELECT setval(pg_get_serial_sequence('runs', 'id'), GREATEST(MAX(id), ?)) FROM runs", last_run
            )
        yield database
        database.script(f"ALTER SCHEMA {draft} RENAME TO {schema}")
