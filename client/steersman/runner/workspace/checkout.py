"""The user's checkout, which lends workspaces its objects and its origin. Its files are never touched."""

import contextlib
import fcntl
import hashlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from steersman.errors import SteersmanError
from steersman.runner.journal import state_folder
from steersman.runner.workspace.git import Git, GitFailed

# For `merge-tree --write-tree`.
OLDEST_GIT = (2, 38)
# Any host with GitHub in its name, which covers SSH aliases and most Enterprise servers.
_ON_GITHUB = re.compile(
    r"(?:\w+://)?(?:[^/@]*@)?[^/:@]*(?:github|\.ghe\.com)[^/:@]*(?::\d+(?=/))?[:/]/?([\w-]+/[\w.-]+?)(?:\.git)?/?",
    re.ASCII | re.IGNORECASE,
)


def origin_url() -> str:
    """Of the current folder, as the user wrote it. Empty if there is none."""
    try:
        return Git(Path.cwd()).ask("config", "--get", "remote.origin.url")[1]
    except (GitFailed, OSError):
        return ""


def repository_of(url: str) -> str | None:
    found = _ON_GITHUB.fullmatch(url.strip())
    return found[1] if found else None


@dataclass(frozen=True)
class Origin:
    """What the origin had when it was last asked."""

    default_name: str
    default: str
    # The run's branch, if it is there.
    branch: str | None


@dataclass(frozen=True)
class Checkout:
    root: Path
    git_folder: Path
    # The current folder within it, where phases run in a workspace too.
    prefix: str
    # Holds its workspaces. It is outside, where the checkout's own tools do not come upon them.
    home: Path

    @contextlib.contextmanager
    def exclusive(self, *, wait: bool = True) -> Iterator[None]:
        """Git fails, instead of waiting, when two jobs fetch or add worktrees at once."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.home / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield

    def look(self, git: Git, branch: str) -> Origin:
        """Ask the origin, and fetch only if it has something new."""
        origin = list_origin(git, branch)
        wanted = {origin.default_name: origin.default} | ({branch: origin.branch} if origin.branch else {})
        tracking = [f"refs/remotes/origin/{name}" for name in wanted]

        def is_fetched() -> bool:
            return not self._is_shallow and _commits(git, tracking) == list(wanted.values())

        if is_fetched():
            return origin
        with self.exclusive():
            # Whoever had the lock may have brought it.
            if is_fetched():
                return origin
            self._fetch(git, *wanted)
            default, head, *_ = *_commits(git, tracking), None
        return Origin(origin.default_name, default or origin.default, head)

    def fetch_ahead(self, git: Git) -> None:
        """The default branch as the clone knew it, so that a `look` made meanwhile need not fetch after asking."""
        is_known, ref = git.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        if is_known:
            with contextlib.suppress(BlockingIOError), self.exclusive(wait=False):
                self._fetch(git, ref.removeprefix("refs/remotes/origin/"))

    @property
    def _is_shallow(self) -> bool:
        """Such a clone, as in GitHub Actions, cannot tell where a branch began."""
        return (self.git_folder / "shallow").exists()

    def _fetch(self, git: Git, *names: str) -> None:
        git.transfer(
            *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"),
            *(["--unshallow"] if self._is_shallow else []),
            "origin",
            *(f"+refs/heads/{name}:refs/remotes/origin/{name}" for name in names),
        )


def _commits(git: Git, refs: list[str]) -> list[str]:
    return git("cat-file", "--batch-check=%(objectname)", input="\n".join(refs)).split("\n")


class EmptyOrigin(GitFailed):
    pass


def list_origin(git: Git, branch: str) -> Origin:
    listed = git.transfer("ls-remote", "--symref", "origin", "HEAD", f"refs/heads/{branch}")
    commits = {name: commit for commit, name in re.findall(r"^(\w+)\t(.+)$", listed, re.MULTILINE)}
    default = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listed, re.MULTILINE)
    if not default or "HEAD" not in commits:
        raise EmptyOrigin("ls-remote", "The origin has no default branch. Push a first commit to it.")
    return Origin(default[1], commits["HEAD"], commits.get(f"refs/heads/{branch}"))


def find() -> Checkout:
    """The checkout of the current folder. Raises an error that names the fix."""
    if not shutil.which("git"):
        raise SteersmanError("A workspace needs `git`, which is not on the PATH. Install it.")
    git = Git(Path.cwd())
    version = tuple(map(int, re.findall(r"\d+", git("version"))[:2]))
    if version < OLDEST_GIT:
        raise SteersmanError(
            "A workspace needs git {}.{} or newer, and this is {}.{}. Upgrade it.".format(
                *OLDEST_GIT, *version
            )
        )
    try:
        places = git(
            "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"
        )
    except GitFailed as error:
        raise SteersmanError(
            f"A workspace needs a checkout: start this in a clone of your repository. Git says: {error.words}"
        ) from None
    if not origin_url():
        raise SteersmanError("This checkout has no origin to push to. Add one: `git remote add origin URL`.")
    root, git_folder, prefix = places.split("\n")
    digest = hashlib.sha256(git_folder.encode(errors="replace")).hexdigest()[:8]
    name = re.sub(r"[^A-Za-z0-9]+", "-", Path(root).name).strip("-")
    return Checkout(Path(root), Path(git_folder), prefix, state_folder() / "workspaces" / f"{name}-{digest}")
