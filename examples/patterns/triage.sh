#!/bin/sh
# Usage: triage.sh IDEA...
set -eu
[ $# -ge 1 ] || { echo "Give one or more ideas, such as: $0 'dark mode?' 'export is slow'" >&2; exit 2; }

for idea; do
    kanban create --triage -- "$idea"
done

# With no assignee, a specified card waits in ready for you to read it and choose one.
kanban specify --all
