title: "{{ title }}"
body: "{{ goal }}"
params:
  title:
  goal:
  workers:
  verifier:
  synthesizer:
steps:
  work:
    for_each: "{{ workers }}"
    title: "{{ item.title }}"
    assignee: "{{ item.profile }}"
    body: |
      Several workers share the goal below. Do only your own part, which is this card's title, and hand over what
      you found with its evidence.

      {{ goal }}
  verify:
    needs: work
    title: Verify the workers' results
    assignee: "{{ verifier }}"
    body: |
      Check each worker's result against the goal below. Say what holds, what is wrong and what is missing. If too
      little holds to answer the goal, block this card and say why.

      {{ goal }}
  synthesize:
    needs: [work, verify]
    title: Write the answer
    assignee: "{{ synthesizer }}"
    body: |
      Answer the goal below from the workers' results. Leave out what the verifier found wrong.

      {{ goal }}
