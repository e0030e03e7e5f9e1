from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from crewboard import Board
from crewboard.agent import board_tools
from crewboard.agent.toolsets import kanban as toolset
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound
from crewboard.profiles import profile, starters
from crewboard.verbs import goals


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


@pytest.fixture
def modelled(board):
    board.config_set("model", "ollama:small")
    return board


def as_worker(board, card):
    return Board(run_id=board.claim(card.id).current_run_id)


@pytest.mark.parametrize(("model", "named"), [(None, "ANTHROPIC_API_KEY, OPENAI"), ("openai:gpt", "OPENAI_API_KEY")])
def test_goal_with_no_key_says_what_to_set_and_creates_nothing(board, model, named):
    with pytest.raises(Invalid, match=named):
        goals.put_goal(board, "anything", model=model)
    assert (board.list(), board.profiles_list(), board.settings.model) == ([], [], None)


def test_key_is_not_saved_when_no_dispatcher_lacks_it(board, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-in-the-shell")
    goals.put_goal(board, "anything")
    assert (board.settings.model, board.home.env.exists()) == ("openai:gpt-6.2-sol", False)


def test_goals_at_once_make_one_crew_beside_the_user_s_own(modelled):
    modelled.profiles_create("writer", command="cat")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: goals.put_goal(modelled, f"\ufeffgoal {n}\r\n细节"), range(6)))
    assert sorted(entry.name for entry in modelled.home.profiles.iterdir()) == sorted(starters.NAMES)
    assert sorted((card.title, card.body) for card in modelled.list())[0] == ("goal 0", "goal 0\n细节")
    assert (modelled.profiles_show("writer").soul(), modelled.profiles_show("writer").description) == ("", "")
    with pytest.raises(NotFound, match="researcher"):
        modelled.create("typo", assignee="reseacher")


def test_given_options_win_over_the_template(board):
    role = board.profiles_create("Researcher", description="Mine")
    assert (role.description, "web" in role.toolsets, "sources" in role.soul()) == ("Mine", True, True)
    assert board.profiles_create("coder", toolsets="files", soul="Be brief").soul() == "Be brief"


def test_only_the_specifier_s_run_rewrites_the_idea_and_only_in_triage(modelled):
    idea, other = modelled.create("idea", triage=True, tenant="acme"), modelled.create("other")
    (card,) = modelled.specify(idea.id).tasks
    assert (modelled.specify(every=True).tasks[0].id, card.tenant) == (card.id, "acme")
    with as_worker(modelled, other) as worker, pytest.raises(Forbidden):
        worker.specified("mine", "now")
    modelled.promote(idea.id)
    with as_worker(modelled, card) as worker:
        assert worker.specified("late", "too late").title == "idea"
    assert "too late" in modelled.show(card.id).task.result
    with pytest.raises(Conflict, match="triage"):
        modelled.specify(idea.id)
    with pytest.raises(Conflict, match="is done"):
        modelled.decompose(card.id)


def test_roster_has_only_assignable_roles_and_is_bounded(board):
    role = board.profiles_create("lead", description="Leads")
    board.profiles_create("script", command="true")
    board.profiles_create("elsewhere", boards="other")
    job = SimpleNamespace(session=board, profile=role, task=board.create("Plan", assignee="lead"))
    assert toolset.TOOLSET.briefing(job).splitlines()[1:] == ["- lead: Leads"]

    for n in range(300):
        (folder := board.home.profiles / f"role-{n}").mkdir()
        (folder / profile.SETTINGS_FILE).write_text(f'description = "{"研究" * 200}"')
    assert len(toolset.TOOLSET.briefing(job).encode()) < board_tools.ROSTER_BYTES + 100
    assert toolset.TOOLSET.briefing(job).endswith("more are left out.)")
