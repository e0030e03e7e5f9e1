"""Real git repositories."""

import subprocess


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def repository(parent):
    """One commit, and a change that is not committed."""
    folder = parent / "my 项目"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib/old.txt").write_text("old\n")
    git(folder, "init", "-qb", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    (folder / "lib/old.txt").write_text("mine\n")
    return folder


def add_commit(repo, branch):
    """Put one more commit on a branch that is not checked out, and return it."""
    commit = git(repo, "commit-tree", "-p", branch, "-m", "One more", f"{branch}^{{tree}}")
    git(repo, "update-ref", f"refs/heads/{branch}", commit)
    return commit


def add_submodule(repo, library, path):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "-q", "add", library, path)
    git(repo, "commit", "-qm", "Add a submodule")
