"""What the warden is told about a command."""

from typing import NamedTuple


class Plan(NamedTuple):
    paths: dict[str, str]  # each as "read", "write", "list", "hide" or "private". The innermost counts
    public: list[str]  # folders of which only the files that anyone may read as it starts are readable
    network: bool
    servers: str  # a folder with a file for each socket that the run has bound, named by its inode
    proxy_port: int | None  # one more server that it reaches on this machine
    memory: str  # the folder that stands for /dev/shm
    version: int  # of Landlock
    parent: int

    def access(self, path: str) -> str:
        around = [one for one in self.paths if is_within(path, one)]
        return self.paths[max(around, key=len)] if around else "hide"

    def below(self, path: str) -> set[str]:
        """Return the kinds of access that are named inside a folder."""
        return {access for one, access in self.paths.items() if one != path and is_within(one, path)}

    def may_change(self, path: str) -> bool:
        """Return whether the path is writable, also on a disk that ignores case."""
        around = [one for one in self.paths if is_within(path.casefold(), one.casefold())]
        return self.access(path) == "write" and self.paths[max(around, key=len)] == "write"


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
