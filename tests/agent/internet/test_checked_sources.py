from contextlib import closing
from pathlib import Path

import pytest

from crewboard.documents.reading import Documents
from tests.support.model import call, say, together
from tests.support.site import redirect

INVENTED = "https://stats.test/2026"


def done(summary, **more):
    return call("kanban_complete", summary=summary, **more)


@pytest.fixture
def wiki(site):
    site.page("/alder", "Alder", "Eight dollars.")
    site.routes["/old"] = redirect("/alder")
    return f"http://wiki.test:{site.port}"


def test_an_address_that_nobody_opened_is_refused_once_and_then_marked(agent, wiki):
    summary = f"See {wiki}/old, {wiki}/alder/#price and {wiki}/missing."
    fetches = together(call("web_fetch", url=f"{wiki}/old"), call("web_fetch", url=f"{wiki}/missing"))
    task = agent.run(fetches, done(summary), done(summary)).task
    refusal = agent.model.requests[-1].results[-1]
    assert f"- {wiki}/missing" in refusal and "Open each" in refusal
    assert "/alder" not in refusal and "/old" not in refusal
    assert task.result == summary.replace("/missing", "/missing (not checked)")


def test_a_search_hit_counts_only_when_it_is_opened(agent, wiki, site, home):
    (home / "config.toml").write_text(f'search_engine = "searxng"\nsearch_url = "{site.url}"')
    url = f"{wiki}/alder"
    task = agent.run(call("web_search", query="alder"), done(url), call("web_fetch", url=url), done(url)).task
    assert len(agent.model.requests) == 4 and task.result == url


def test_a_later_card_may_cite_what_an_earlier_one_opened_but_another_goal_may_not(agent, wiki):
    url = f"{wiki}/alder"
    first = agent.run(call("web_fetch", url=url), done("Read.")).task
    assert agent.run(done(url), card=agent.card(parents=[first.id])).task.result == url
    assert agent.run(done(url), done(url)).task.result == f"{url} (not checked)"


def test_a_goal_may_cite_what_its_subtask_opened_but_not_what_it_told_the_subtask(agent, wiki):
    url = f"{wiki}/alder"
    goal = agent.card()
    create = call("kanban_create", title=f"Look at {INVENTED}", assignee="writer")
    (subtask,) = agent.run(create, done("Planned."), card=goal).subtasks
    task = agent.run(call("web_fetch", url=url), done(INVENTED), done(INVENTED), card=subtask).task
    assert task.result == f"{INVENTED} (not checked)"
    second = agent.card(parents=[goal])
    assert agent.run(done(url), card=second).task.result == url


def test_what_a_person_supplied_is_accepted(agent, wiki, tmp_path):
    card = agent.card(body="Use https://a.test/1.")
    agent.board.comment(card, "And https://a.test/2")
    (tmp_path / "links.csv").write_text("name,https://a.test/3,4\n")
    agent.board.attach(card, [str(tmp_path / "links.csv")])
    summary = "https://a.test/1 https://a.test/2 https://a.test/3"
    assert agent.run(done(summary), card=card).task.result == summary


def test_a_goal_with_no_web_tools_is_not_checked(agent):
    agent.board.profiles_edit("writer", toolsets="files")
    assert agent.run(done(INVENTED)).task.result == INVENTED


def test_an_answer_in_prose_is_checked_too(agent, wiki):
    task = agent.run(say(INVENTED), say(INVENTED), say('{"summary": "Found.", "status": "done"}')).task
    assert task.result == f"{INVENTED} (not checked)"


def test_a_markdown_artifact_is_checked_and_not_changed(agent, wiki):
    agent.board.profiles_edit("writer", toolsets="web,files")
    hand_in = done("Written.", artifacts=["a.md"])
    details = agent.run(call("write_file", path="a.md", content=INVENTED), hand_in, hand_in)
    assert details.task.result == f"Written.\n\n{INVENTED} (not checked)"
    assert Path(details.files[0].path).read_text() == INVENTED


def test_a_report_is_refused_once_and_then_has_the_mark(agent, wiki):
    agent.board.profiles_edit("writer", toolsets="web,report")
    write = call("write_report", path="a.pdf", title="Prices", markdown=f"Up.[^1]\n\n[^1]: [Statistics]({INVENTED})")
    details = agent.run(write, write, done(f"From {INVENTED}", artifacts=["a.pdf"]))
    assert "Not accepted yet" in agent.model.requests[1].results[-1]
    assert details.task.result == f"From {INVENTED} (not checked)"
    (pdf,) = (Path(file.path) for file in details.files if file.name == "a.pdf")
    with closing(Documents()) as documents:
        assert "(not checked)" in documents.open(pdf).read()


def test_sources_are_kept_on_postgresql(postgres_url, agent, wiki):
    url = f"{wiki}/alder"
    first = agent.run(call("web_fetch", url=url), done("Read.")).task
    both = done(f"{url} {INVENTED}")
    task = agent.run(both, both, card=agent.card(parents=[first.id])).task
    assert task.result == f"{url} {INVENTED} (not checked)"


def test_a_word_file_is_refused_once_and_then_has_the_mark(agent, wiki):
    agent.board.profiles_edit("writer", toolsets="web,report")
    write = call("write_report", path="a.docx", title="Prices", markdown=f"See {INVENTED}.")
    details = agent.run(write, write, done("Written.", artifacts=["a.docx"]))
    assert "Not accepted yet" in agent.model.requests[1].results[-1]
    (word,) = (Path(file.path) for file in details.files if file.name == "a.docx")
    with closing(Documents()) as documents:
        assert "(not checked)" in documents.open(word).read()
