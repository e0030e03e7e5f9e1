"""Listing and loading skills, which cost a line each until they are loaded. Only a profile with skills gets this."""

from collections.abc import Sequence

from crewboard.agent import prompts
from crewboard.agent.job import Job
from crewboard.agent.tools import Tool, Toolset, always, tool
from crewboard.domain.text import count, one_line
from crewboard.profiles import skills
from crewboard.profiles.skills import Skill

SHOWN_CHARS = 25_000
LIST_CHARS = 8_000
MOST_LISTED = 60  # with more, too little of each description would be left to choose by
MOST_FOUND = 10

_GUIDE = prompts.read("skills")


def load_skill(job: Job, name: str) -> str:
    """Read a skill's instructions."""
    return _shown(skills.pick([name], job.profile.path)[0])


def find_skills(job: Job, words: str) -> str:
    """Search the names and descriptions of your skills.

    Args:
        words: A few keywords for the kind of work, with spaces between them.
    """
    wanted = words.lower().replace(",", " ").split()

    def score(skill: Skill) -> int:
        return sum(2 * (word in skill.name) + (word in skill.description.lower()) for word in wanted)

    found = sorted(filter(score, _usable(job)), key=score, reverse=True)
    return _listing(found[:MOST_FOUND]) or "No skill has any of those words. Try others, or go on without a skill."


def _usable(job: Job) -> list[Skill]:
    return [skill for skill in skills.of(job.profile.path) if not skill.error]


def _listing(listed: Sequence[Skill]) -> str:
    """Return a line for each skill. Where they do not all fit, each gets an equal share."""
    lines = [f"- {skill.name}: {skill.description}" for skill in listed]
    if sum(map(len, lines)) > LIST_CHARS:
        lines = [one_line(line, LIST_CHARS // len(lines)) for line in lines]
    return "\n".join(lines)


def _shown(skill: Skill) -> str:
    text = skill.text[:SHOWN_CHARS]
    if len(skill.text) > SHOWN_CHARS:
        text += f"\n[More follows. Read the rest in {skill.file}]"
    return f"Skill folder, which you can read: {skill.folder}\n\n{text}"


class _Skills(Toolset):
    def briefing(self, job: Job) -> str:
        pinned = skills.pick(job.task.skills, job.profile.path)
        listed = []
        for skill in skills.of(job.profile.path):
            if skill.error:
                job.log(f"[skill left out] {skill.error}")
            elif skill not in pinned:
                listed.append(skill)
        blocks = []
        if len(listed) > MOST_LISTED:
            blocks = [_GUIDE, f"You have {count(len(listed), 'skill')}, too many to list. Call find_skills first."]
        elif listed:
            blocks = [_GUIDE, _listing(listed)]
        blocks += [f"# Follow the skill {skill.name} on this card\n\n{_shown(skill)}" for skill in pinned]
        return "\n\n".join(blocks)

    async def connect(self, job: Job) -> list[Tool]:
        return [_FIND] if len(_usable(job)) > MOST_LISTED else []


_FIND = tool(find_skills, reads_only=True)
TOOLSET = _Skills(tool(load_skill, reads_only=True, is_material=always))
