# fleet.sh makes the profile, and runs this.
title: Look after every account
budget: 10
steps:
  account:
    for_each: {lines: accounts.txt}
    in_series: true
    title: Plan next week's posts for {{ item }}
    body: |
      Write three posts to {{ item }}.md, and deliver it. Do not reuse an idea that your notes list.
      Keep one note of the ideas used so far, and add yours to it in a few words.
    assignee: account-manager
