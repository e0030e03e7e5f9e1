import pytest

from crewboard.profiles import skills
from tests.support.skills import skill


@pytest.mark.parametrize(
    ("text", "name", "description"),
    [
        ("---\nname: Maps\ndescription: Use when: lost #1\n---\nGo.", "maps", "Use when: lost #1"),
        ("\ufeff\r\n--- \r\ndescription: 'It''s\r\n  far'\r\nhint: [a] [b\r\n---\r\nGo.", "folder", "It's far"),
        ('---\nname: "a" # b\ndescription: "Quoted" at first\n---\nGo.', "a", '"Quoted" at first'),
        ("---\nmetadata:\n  name: no\nDescription: |-\n  One\n\n  two\nlicense: x\n---\nGo.", "folder", "One two"),
        ("---\nname：地图\ndescription:\n  On the\n  next line\n---\nGo.", "地图", "On the next line"),
        (f"---\ndescription: {'x' * 3000}\n---\nGo.", "folder", "x" * 1023 + "…"),
        ("# Reading maps\nGo.", "folder", "Reading maps"),
    ],
    ids=range(7),
)
def test_front_matter_is_read_as_people_write_it(tmp_path, text, name, description):
    (tmp_path / "skills/folder").mkdir(parents=True)
    (tmp_path / "skills/folder/skill.md").write_bytes(text.encode())
    (found,) = skills.of(tmp_path)
    assert (found.name, found.description) == (name, description) and found.text.endswith("Go.")
    assert skills.pick(["Folder", name], tmp_path) == [found]


def nested(profile):
    for path in ("clone", "clone/a/b/c/deep", "clone/.claude/skills/dotted", "clone/node_modules/x/foreign"):
        skill(profile, path)
    (profile / "skills/clone/up").symlink_to(profile)
    (profile / "skills/clone/a/there").symlink_to(profile / "skills/clone/.claude")
    (profile / "skills/clone/.claude/back").symlink_to(profile / "skills/clone/a")
    (profile / "skills/self").symlink_to("self")


def test_skills_are_found_at_any_depth_and_through_loops_of_links(tmp_path):
    nested(tmp_path)
    assert [one.name for one in skills.of(tmp_path)] == ["clone", "dotted", "deep"]
    assert skills.folders(tmp_path) == [tmp_path / "skills"]


def test_copy_counts_once_and_a_namesake_is_called_by_its_path(tmp_path):
    skill(tmp_path, "pdf", "First.")
    skill(tmp_path, "copy/pdf", "First.")
    skill(tmp_path, "other/pdf", "Second.")
    assert [one.name for one in skills.of(tmp_path)] == ["pdf", "skills/other/pdf"]
    assert [one.text for one in skills.pick(["pdf", "skills/other/pdf"], tmp_path)] == ["First.", "Second."]


def test_hermes_import_keeps_nested_skills_and_names_what_it_leaves(board, home, tmp_path):
    nested(tmp_path / "old")
    skill(tmp_path / "old", ".archive/retired")
    (tmp_path / "old/config.yaml").write_text("")
    report = board.import_hermes(str(tmp_path / "old"))
    assert {one.name for one in skills.of(home / "profiles/default")} == {"clone", "dotted", "deep"}
    assert "retired was not copied" in str(report) and "up was not copied: it is a loop" in str(report)
