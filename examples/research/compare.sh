#!/bin/sh
# Usage: compare.sh PRODUCT PRODUCT...
set -eu
[ $# -ge 2 ] || { echo "Name the products to compare, such as: $0 Obsidian Notion Logseq Joplin Bear" >&2; exit 2; }

kanban profiles show writer >/dev/null 2>&1 || kanban profiles create writer >&2
kanban profiles edit writer --report-brand "${BRAND:-Acme Research}" >/dev/null

kanban run --budget "${BUDGET:-2}" "Compare these $# products, and deliver a PDF report.

$(printf -- '- %s\n' "$@")

Research each one separately: its price, its strengths and its weaknesses, with sources.
The report opens with a recommendation, followed by one table that compares them all."
