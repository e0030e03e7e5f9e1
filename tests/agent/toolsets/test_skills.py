import shutil

import pytest

from crewboard.domain.errors import Invalid, NotFound
from tests.support.model import call, steps
from tests.support.skills import skill

DONE = call("kanban_complete", summary="ok")


def test_profile_without_skills_or_memory_pays_for_neither(agent):
    agent.run(DONE)
    request = agent.model.requests[0]
    assert not [name for name in request.tools if "skill" in name or "memory" in name]
    assert "# Skills" not in request.system and "# Memory" not in request.system


def test_skill_is_listed_then_loaded_and_a_broken_one_is_left_out(agent, board, home):
    role = home / "profiles/writer"
    text = (
        "\ufeff---\r\nname: Haiku\r\ndescription: >\r\n  写俳句,\r\n  briefly\r\n---\r\nCount syllables.\r\n---\r\nEnd."
    )
    (skill(role, "poetry/haiku") / "SKILL.md").write_bytes(text.encode())
    (skill(role, "broken") / "SKILL.md").write_bytes(b"\xff\x00")

    loaded, unknown = agent.results(call("load_skill", name="HAIKU") + call("load_skill", name="../haiku"))
    first = agent.model.requests[0]
    assert "- haiku: 写俳句, briefly" in first.system and "syllables" not in first.text and "broken" not in first.system
    assert loaded.endswith("Count syllables.\n---\nEnd.") and "Did you mean" in unknown
    assert any("skill left out" in line and "broken" in line for line in agent.log)
    with pytest.raises(Invalid, match="not UTF-8"):
        agent.card(skills=["broken"])


def test_skill_that_the_profile_lacks_cannot_be_pinned(agent, board, home):
    skill(home / "profiles/writer", "haiku")
    board.profiles_create("editor")
    for assignee in ("writer", None):
        with pytest.raises(NotFound, match='Did you mean "haiku"'):
            board.create("poem", assignee=assignee, skills=["hiaku"])
    card = board.create("poem", skills=["Haiku"])
    with pytest.raises(NotFound, match='"editor" has no skill "haiku"'):
        board.assign(card.id, "editor")
    assert board.assign(card.id, "writer").skills == ["haiku"]


def test_pinned_skill_is_in_the_first_request_and_its_files_can_only_be_read(kanban, board, model, home):
    board.profiles_create("poet")
    folder = skill(home / "profiles/poet", "haiku", "Count syllables.")
    (folder / "seasons.txt").write_text("frog: spring")
    reach = call("read_file", path=f"{folder}/seasons.txt") + call("read_file", path=f"{folder}/../../SOUL.md")
    model.script = steps(reach + call("write_file", path=f"{folder}/SKILL.md", content=""), DONE)
    card = board.create("poem", assignee="poet", skills=["haiku"]).id
    gone = skill(home / "profiles/poet", "sonnet")
    orphan = board.create("longer poem", assignee="poet", skills=["sonnet"], max_retries=1).id
    shutil.rmtree(gone)
    kanban.gateway()

    kanban("wait", card)
    assert "Count syllables." in model.requests[0].system
    read, outside, written = model.requests[1].results
    assert read == "frog: spring" and "out of reach" in outside and "outside your workspace" in written
    assert 'no skill "sonnet"' in kanban.refused("wait", orphan)


def test_terminal_reads_a_skill_and_cannot_change_it(agent, board, home):
    folder = skill(home / "profiles/writer", "haiku", "Count syllables.")
    board.profiles_edit("writer", toolsets="terminal")
    (output,) = agent.results(call("terminal", command=f"cd '{folder}' && cat SKILL.md && rm SKILL.md"))
    assert "Count syllables." in output and (folder / "SKILL.md").exists()


def test_terminal_reads_a_linked_skill_whose_target_the_profile_names(agent, board, home, tmp_path):
    shared = skill(tmp_path / "shared", "haiku", "Count syllables.")
    (home / "profiles/writer/skills").mkdir()
    (link := home / "profiles/writer/skills/haiku").symlink_to(shared)
    board.profiles_edit("writer", toolsets="terminal", terminal_paths=str(shared))
    assert "Count syllables." in agent.results(call("terminal", command=f"cat '{link}/SKILL.md'"))[0]


@pytest.mark.parametrize("number", [50, 300])
def test_large_collection_takes_little_of_the_prompt_and_can_be_searched(agent, home, number):
    for index in range(number):
        skill(home / "profiles/writer", f"all/method-{index}", description="A wordy method. " * 50)
    skill(home / "profiles/writer", "all/verse", description="Write a haiku.")
    (found,) = agent.results(call("find_skills", words="Haiku poem"))
    system = agent.model.requests[0].system
    assert system.count("wordy") < 500
    assert ("- verse: Write a haiku." in system) == (number == 50)
    assert (found == "- verse: Write a haiku.") == (number == 300)
