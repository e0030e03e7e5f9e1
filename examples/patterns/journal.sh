#!/bin/sh
# Usage: journal.sh FOLDER SUBJECT
set -eu
[ $# -eq 2 ] || { echo "Name a folder and a subject, such as: $0 ~/journal 'battery prices'" >&2; exit 2; }

kanban profiles show researcher >/dev/null 2>&1 || kanban profiles create researcher >&2

kanban cron add "0 8 * * *" "Update the journal on $2" --name journal \
    --assignee researcher --workspace "dir:$1" --budget 1 \
    --body "Read journal.md, if there is one. Find what is new since its last entry, and add a dated entry at its end.
Keep the earlier entries as they are."
