"""Deleting purged tasks' rows, and noting what is left to erase outside the database."""

import json
from collections.abc import Collection, Sequence

from crewboard.board import audit, brandings, events, schedules, search_index
from crewboard.board.connection import Tx
from crewboard.board.purging import selection
from crewboard.board.purging.copies import PURGED, Copies, scan
from crewboard.board.row_mapping import column_for, rows_for, stored
from crewboard.board.schedules import Schedule
from crewboard.store import dumps

_LEDGERS = ("ledger", "fine_ledger")
# A table with a `task_id` column loses the purged cards' rows without being named. A test requires any other here.
PURGED_OTHERWISE = frozenset(
    {"purged_runs", "forge_polls", "tasks", "links", "outbox", "memories", "schedules", "audit", "brandings", *_LEDGERS}
)
FREE_OF_CARD_TEXT = frozenset(
    {
        "board",
        "hosts",
        "sent_parts",
        "purged",
        "imported_memories",
        "projects",
        "merge_queues",
        "taken_issues",
        "request_keys",
    }
)
REPLY = "reply "  # in `purged`, before the key of a chat message that has yet to be emptied in the home's inbox
_KEEP_RUN_COUNTS = """INSERT INTO purged_runs (tenant, outcome, runs)
    SELECT COALESCE(tenant, ''), outcome, COUNT(*) FROM runs JOIN tasks ON tasks.id = task_id
    WHERE outcome IS NOT NULL AND task_id IN ({}) GROUP BY COALESCE(tenant, ''), outcome
    ON CONFLICT (tenant, outcome) DO UPDATE SET runs = purged_runs.runs + excluded.runs"""


def tables_by_card(tx: Tx, *, postgres: bool) -> list[str]:
    """Return the tables whose rows each belong to a task, those that refer to others first."""
    tables = dumps.tables(tx.rows, postgres=postgres)
    return [name for name in reversed(tables) if "task_id" in tables[name] and name not in PURGED_OTHERWISE]


def delete_cards(tx: Tx, going: Sequence[str], *, postgres: bool) -> None:
    tx.rows("UPDATE board SET last_run = (SELECT MAX(id) FROM runs) WHERE last_run < (SELECT MAX(id) FROM runs)")
    _carry_spend_up(tx, going)
    search_index.erase(tx, postgres=postgres)
    rows_for(tx, _KEEP_RUN_COUNTS, going)
    tx.rows("UPDATE spans SET content = NULL WHERE content IS NOT NULL")  # any of them may quote a purged card
    audit.erase_schedule_names(tx, going)
    own_runs = "run_id IN (SELECT id FROM runs WHERE task_id IN ({}))"
    rows_for(tx, f"UPDATE comments SET body = '{PURGED}' WHERE {own_runs}", going)
    rows_for(tx, f"DELETE FROM events WHERE kind = 'commented' AND {own_runs}", going)
    for table in tables_by_card(tx, postgres=postgres):
        rows_for(tx, f"DELETE FROM {table} WHERE task_id IN ({{}})", going)
    tx.rows("UPDATE forge_polls SET replies = NULL")
    rows_for(tx, "DELETE FROM links WHERE parent_id IN ({})", going)
    rows_for(tx, "DELETE FROM links WHERE child_id IN ({})", going)
    forgotten = "last_task_id = NULL, last_reason = NULL, last_cause = NULL"
    rows_for(tx, f"UPDATE schedules SET {forgotten} WHERE last_task_id IN ({{}})", going)
    rows_for(tx, "UPDATE tasks SET part_of = NULL WHERE id IN ({})", going)
    rows_for(tx, "DELETE FROM tasks WHERE id IN ({})", going)


def unname_run_counts(tx: Tx) -> None:
    """Keep the counts of purged runs without the names of tenants that have no card left."""
    gone = "tenant <> '' AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.tenant = purged_runs.tenant)"
    tx.rows(
        f"""INSERT INTO purged_runs (tenant, outcome, runs)
            SELECT '', outcome, SUM(runs) FROM purged_runs WHERE {gone} GROUP BY outcome
            ON CONFLICT (tenant, outcome) DO UPDATE SET runs = purged_runs.runs + excluded.runs"""
    )
    tx.rows(f"DELETE FROM purged_runs WHERE {gone}")


def _carry_spend_up(tx: Tx, going: Sequence[str]) -> None:
    """Keep what purged subtasks used in the totals of the goal that stays."""
    sql = "SELECT id, part_of FROM tasks WHERE id IN ({}) AND part_of IS NOT NULL"
    owner_of = dict(rows_for(tx, sql, going))
    gone = set(going)
    used = "requests, input_tokens, output_tokens, cost_usd, cached_tokens, unknown_requests, unpriced_tokens"
    for part, owner in owner_of.items():
        if owner in gone:
            continue
        for task_id in selection.reached(tx, [part], selection.SUBTASKS):
            for table in ("runs", "purged_spend"):
                rows = tx.rows(f"SELECT {used} FROM {table} WHERE task_id = ?", task_id)
                insert = f"INSERT INTO purged_spend (task_id, {used}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                tx.many(insert, [(owner, *row) for row in rows])


def count_notes(tx: Tx, tenant: str) -> int:
    return int(tx.value("SELECT COUNT(*) FROM memories WHERE tenant = ? AND text <> ''", tenant))


def delete_tenant(tx: Tx, tenant: str, its_schedules: Sequence[Schedule]) -> None:
    """Erase a tenant's notes, schedules and branding. Its spend stays in the totals, under a name that says nothing."""
    tx.rows("UPDATE memories SET text = '', tenant = '', author = '' WHERE tenant = ?", tenant)
    for ledger in _LEDGERS:
        tx.rows(f"UPDATE {ledger} SET tenant = ? WHERE tenant = ?", f"[purged {events.latest_id(tx)}]", tenant)
    brandings.remove(tx, tenant)
    names = {schedule.name for schedule in its_schedules}
    for schedule in its_schedules:
        schedules.remove(tx, schedule)
    for event_id, payload in scan(tx, "events", "payload") if names else ():
        if json.loads(payload).get("schedule") in names:
            tx.rows("UPDATE events SET payload = ? WHERE id = ?", stored({"schedule": PURGED}), event_id)


def note_rest(tx: Tx, going: Collection[str], found: Copies) -> None:
    """Record what must still be erased elsewhere, so that any later purge or gc can finish the job."""
    sql = "SELECT 'logs/' || task_id || '-' || id FROM runs WHERE task_id IN ({})"
    names = [*going, *column_for(tx, sql, found.readers), *(REPLY + key for key in found.replies)]
    names.append(f"purge {events.latest_id(tx)}")  # even with no task, the database is to be compacted
    note(tx, names)


def note(tx: Tx, names: Collection[str]) -> None:
    """Record these as purged, with copies yet to be erased."""
    insert = "INSERT INTO purged (name, pending) VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET pending = 1"
    tx.many(insert, [(name,) for name in names])


def names(tx: Tx) -> set[str]:
    """Return what has been purged, apart from a task that has since been given or imported with the same id."""
    return set(tx.column("SELECT name FROM purged EXCEPT SELECT id FROM tasks"))


def pending(tx: Tx) -> set[str]:
    return set(tx.column("SELECT name FROM purged WHERE pending = 1"))


def mark_finished(tx: Tx, finished: Collection[str]) -> None:
    tx.many("UPDATE purged SET pending = 0 WHERE name = ?", [(name,) for name in finished])
    tx.rows("DELETE FROM purged WHERE pending = 0 AND name LIKE '% %'")  # only files are on other hosts
