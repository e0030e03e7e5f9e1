#!/bin/sh
# Usage: make-video.sh TOPIC
set -eu
[ $# -ge 1 ] || { echo "Name a topic, such as: $0 why tides turn" >&2; exit 2; }
command -v ffmpeg >/dev/null || { echo "ffmpeg is not installed. Install it, then run this again." >&2; exit 1; }
topic=$*

role() { kanban profiles show "$1" >/dev/null 2>&1 || kanban profiles create "$@" >&2; }
card() { kanban create --tenant video --json "$@" | grep -Eo 't_[0-9a-f]{8}' | head -n 1 | grep .; }

role researcher
role scriptwriter --toolsets files,memory --description "Writes scripts for short videos." \
    --soul "You write scripts for short videos: one idea a scene, in plain words, using only the facts you are given."
role video-maker --toolsets files,terminal --description "Renders a script as an mp4." \
    --soul "You turn a script into a video, and keep its wording."
skills="${KANBAN_HOME:-$HOME/.kanban}/profiles/video-maker/skills"
[ -e "$skills/slide-video" ] || cp -R "$(dirname "$0")/skills/slide-video" "$skills/"

research=$(card "Research: $topic" --assignee researcher \
    --body "Find the five facts that a newcomer most needs, each with its source. Deliver them as facts.md.")
script=$(card "Script: $topic" --assignee scriptwriter --parent "$research" \
    --body "Write a 30-second script: for each scene its seconds, a heading and one sentence. Deliver it as script.md.")
video=$(card "Video: $topic" --assignee video-maker --parent "$script" --skill slide-video \
    --body "Render the script, and deliver it as video.mp4.")

kanban dispatch >&2
# Without a gateway, nothing would move a card that waits for a blocked one, so all three are watched.
kanban wait "$research" "$script" "$video"
kanban attachments "$video"
