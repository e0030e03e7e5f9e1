"""Listing and loading skills, which cost a line each until they are loaded. Only a profile with skills gets this."""

from crewboard.agent import prompts
from crewboard.agent.job import Job
from crewboard.agent.tools import Toolset, tool
from crewboard.profiles import skills
from crewboard.profiles.skills import Skill

SHOWN_CHARS = 25_000

_GUIDE = prompts.read("skills")


def load_skill(job: Job, name: str) -> str:
    """Read a skill's instructions."""
    return _shown(skills.pick([name], job.profile.path)[0])


def _shown(skill: Skill) -> str:
    text = skill.text[:SHOWN_CHARS]
    if len(skill.text) > SHOWN_CHARS:
        text += f"\n[More follows. Read the rest in {skill.folder / skills.FILE}]"
    return f"Skill folder, which you can read: {skill.folder}\n\n{text}"


class _Skills(Toolset):
    def briefing(self, job: Job) -> str:
        pinned = skills.pick(job.task.skills, job.profile.path)
        listed = []
        for skill in skills.of(job.profile.path):
            if skill.error:
                job.log(f"[skill left out] {skill.error}")
            elif skill not in pinned:
                listed.append(f"- {skill.name}: {skill.description}")
        blocks = [_GUIDE, "\n".join(listed)] if listed else []
        blocks += [f"# Follow the skill {skill.name} on this card\n\n{_shown(skill)}" for skill in pinned]
        return "\n\n".join(blocks)


TOOLSET = _Skills(tool(load_skill))
