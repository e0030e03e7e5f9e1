# kanban run -f examples/patterns/pipeline.yaml --set topic="why tides turn"
title: Article on {{ topic }}
budget: 2
params:
  topic:
steps:
  facts:
    title: Gather facts on {{ topic }}
    body: Write them to facts.md, each with its source.
    assignee: researcher
  draft:
    needs: facts
    title: Draft an article on {{ topic }}
    body: Work from facts.md in the parent's workspace. Write 600 words to draft.md.
    assignee: writer
  polish:
    needs: draft
    title: Polish the article
    body: Cut draft.md, in the parent's workspace, by a third. Deliver it as article.md.
    assignee: writer
