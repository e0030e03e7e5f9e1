"""What an import of MCP servers added, and what it left out."""

from dataclasses import dataclass, field


@dataclass
class ImportedServers:
    profile: str
    added: list[str] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)  # the variables of .env that now hold the file's secrets
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f'Added to the profile "{self.profile}": {", ".join(self.added) or "no server"}.']
        if self.stored:
            lines.append(f"The file's secrets went to the home's .env, as {', '.join(self.stored)}.")
        lines += [f"{name} was left out. {reason}" for name, reason in self.left_out.items()]
        return "\n".join(lines + self.notes)
