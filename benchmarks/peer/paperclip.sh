# Paperclip's worker. Its environment does not name its card, so it asks for that first.
set -e
api() {
    path=$1
    shift
    curl --silent --show-error --fail "$PAPERCLIP_API_URL/api/$path" \
        --header "Authorization: Bearer $PAPERCLIP_API_KEY" --header "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID" "$@"
}
run=$(api "heartbeat-runs/$PAPERCLIP_RUN_ID")
rest=${run#*\"issueId\":\"}
api "issues/${rest%%\"*}" --request PATCH --json '{"status": "done"}' --output /dev/null
