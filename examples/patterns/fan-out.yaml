# kanban run -f examples/patterns/fan-out.yaml --set topic="heat pumps"
title: Brief on {{ topic }}
budget: 2
params:
  topic:
  angles: [market, technology, law]
steps:
  research:
    for_each: "{{ angles }}"
    title: Research the {{ item }} side of {{ topic }}
    body: Report the five facts that matter most, each with its source.
    assignee: researcher
  brief:
    needs: research
    title: Combine the findings on {{ topic }}
    body: Answer in under 300 words. Say where the researchers disagree.
    assignee: writer
