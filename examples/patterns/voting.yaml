# kanban run -f examples/patterns/voting.yaml --set question="Is SQLite enough for 50 writes a second?"
title: "Panel: {{ question }}"
budget: 2
params:
  question:
steps:
  vote:
    for_each: [an engineer, an accountant, a customer, a lawyer, a sceptic]
    title: Vote as {{ item }}
    body: |
      {{ question }}

      Begin your summary with YES or NO, then give your strongest reason.
    assignee: researcher
  count:
    needs: vote
    quorum: 3
    cancel_rest: true
    title: Count the votes
    body: |
      {{ question }}

      Give the majority's answer, the count, and the best reason on each side.
    assignee: writer
