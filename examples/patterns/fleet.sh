#!/bin/sh
# Usage: fleet.sh [OPTIONS OF kanban run]
set -eu

kanban profiles show account-manager >/dev/null 2>&1 ||
    kanban profiles create account-manager --toolsets files,memory \
        --description "Looks after one account at a time, and remembers what it has done for the others." >&2

kanban run -f "$(dirname "$0")/fleet.yaml" "$@"
