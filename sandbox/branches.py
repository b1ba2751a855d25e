"""A repository's branches: those of a real git repository, if it was given one, and otherwise any that is named."""

import subprocess

from sandbox.model import Refusal, Repo
from sandbox.world import new_sha

_IDENTITY = ("-c", "user.name=GitHub", "-c", "user.email=noreply@example.com")


def _git(repo: Repo, *words: str) -> str | None:
    """Its output, or None if it fails."""
    command = ["git", f"--git-dir={repo.git_dir}", *_IDENTITY, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None


def default_branch(repo: Repo) -> str | None:
    return _git(repo, "symbolic-ref", "--short", "HEAD")


def head(repo: Repo, branch: str) -> str | None:
    if repo.git_dir is None:
        return new_sha()
    return _git(repo, "rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")


def is_ahead(repo: Repo, branch: str, base: str) -> bool:
    if repo.git_dir is None:
        return branch != base
    return _git(repo, "rev-list", "--count", f"refs/heads/{base}..refs/heads/{branch}") not in (None, "0")


def merge(repo: Repo, commit: str, base: str, message: str) -> None:
    if repo.git_dir is None:
        return
    ref = f"refs/heads/{base}"
    tree = _git(repo, "merge-tree", "--write-tree", ref, commit)
    merged = tree and _git(repo, "commit-tree", tree, "-p", ref, "-p", commit, "-m", message)
    if not merged:
        raise Refusal(405, "Pull Request is not mergeable")
    _git(repo, "update-ref", ref, merged)
