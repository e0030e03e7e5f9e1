#!/bin/sh
# Usage: render.sh SLIDES VIDEO
set -eu
[ $# -eq 2 ] || { echo "Usage: render.sh slides.txt video.mp4" >&2; exit 2; }

# The slides become subtitles, because libass wraps lines and finds a font for each script.
cp -f "$(dirname "$0")/theme.ass" slides.ass
seconds=$(awk -F '|' '
    function clock(t) { return sprintf("%d:%02d:%05.2f", t / 3600, t % 3600 / 60, t % 60) }
    function show(style, text) {
        gsub(/\\/, "＼", text); gsub(/[{]/, "\\{", text)
        printf "Dialogue: %s,%s,%s,{\\fad(250,250)}%s\n", clock(at), clock(at + $1), style, text >> "slides.ass"
    }
    { sub(/^\357\273\277/, ""); sub(/\r$/, "") }
    /^ *$/ { next }
    NF != 3 || $1 + 0 <= 0 { print "Line " NR " must read: SECONDS | HEADING | SENTENCE" > "/dev/stderr"; exit 1 }
    { show("Heading", $2); show("Sentence", $3); at += $1 }
    END { print at + 0 }
' "$1")
[ "$seconds" != 0 ] || { echo "$1 has no slides." >&2; exit 1; }

ffmpeg -nostdin -loglevel error -y -f lavfi -i "color=c=0x14213d:s=1280x720:r=24:d=$seconds" \
    -vf "ass=slides.ass" -c:v libx264 -preset veryfast -pix_fmt yuv420p -movflags +faststart "$2"
echo "$2 lasts $(ffprobe -loglevel error -show_entries format=duration -of csv=p=0 "$2") seconds."
