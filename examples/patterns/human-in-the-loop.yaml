# kanban run -f examples/patterns/human-in-the-loop.yaml --set news="the new office"
title: Announce {{ news }}
budget: 2
params:
  news:
steps:
  announcement:
    title: Announce {{ news }} in one paragraph
    body: Do not guess the date. Ask for it. Give the paragraph as your summary.
    assignee: writer
    reviewer: human
  translation:
    needs: announcement
    title: Translate the approved announcement into Chinese
    assignee: writer
