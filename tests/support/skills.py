"""Skill folders for tests."""


def skill(profile_folder, name, body="Do it well.", description="A method."):
    folder = profile_folder / "skills" / name
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: {description}\n---\n{body}\n")
    return folder
