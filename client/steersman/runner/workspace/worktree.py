"""One run's files on this machine, and the record that lets the next runner go on after any crash."""

import contextlib
import json
import os
import re
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from steersman.runner.journal import save_json
from steersman.runner.workspace.checkout import Checkout
from steersman.runner.workspace.git import Git, GitFailed
from steersman.runner.workspace.history import History


@dataclass(frozen=True)
class Record:
    issue: str = ""
    # The worktree's own folder inside .git. Empty while the worktree is being made or removed.
    git_folder: str = ""
    # False if the user has a branch of that name, which is then left alone.
    owns_branch: bool = False
    set_up: bool = False
    # The files are on their way to the tip, so what differs from it is nobody's work.
    moving: bool = False
    # The last commit that is known to be on the origin.
    pushed: str = ""
    # The latest step here, as an Author's fields, and whether it has finished and pushed.
    working: list[Any] | None = None
    settled: bool = False
    # What that step reported, if it has finished and only the push is left.
    finished: dict[str, Any] | None = None
    # Part of the key of its request to push.
    asking: str = ""


def name_of(issue: str, run: int) -> str:
    number = issue.rpartition("#")[2]
    return f"{number}-{run}" if run > 1 else number


def branch_of(name: str) -> str:
    return f"steersman/{name}"


class Worktree:
    """The tip is a ref of our own, so that nothing an agent does to HEAD can move the branch backwards."""

    def __init__(self, checkout: Checkout, name: str, git: Git) -> None:
        self.checkout, self.branch, self.folder = checkout, branch_of(name), checkout.home / name
        self.history = History(git)
        self._shared = git
        self._ref = f"refs/steersman/{checkout.home.name}/{name}"
        # A commit on top of the tip that is never pushed: what `setup` changed in tracked files.
        self._local_ref = f"{self._ref}-setup"
        self._record_file, self._ignore_file = (checkout.home / f"{name}.{end}" for end in ("json", "ignore"))
        self.tip = git.ask("rev-parse", "--quiet", "--verify", self._ref)[1]
        self._local = git.ask("rev-parse", "--quiet", "--verify", self._local_ref)[1]
        try:
            self.record = Record(**json.loads(self._record_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            self.record = Record()

    @property
    def exists(self) -> bool:
        return bool(self.tip and self.record.git_folder) and all(
            path.is_dir() for path in (self.folder, Path(self.record.git_folder))
        )

    @property
    def git(self) -> Git:
        # Named outright: the `.git` file in there is the agent's to change.
        places = (f"--git-dir={self.record.git_folder}", f"--work-tree={self.folder}")
        return replace(self._shared, cwd=self.folder, options=places)

    def note(self, **changes: Any) -> None:
        if (record := replace(self.record, **changes)) != self.record:
            save_json(self._record_file, asdict(record))
            self.record = record

    def recover(self) -> None:
        """We hold the issue's lock, so git's own locks here are those of a command that was killed."""
        refs = [
            self._ref,
            self._local_ref,
            *([f"refs/heads/{self.branch}"] if self.record.owns_branch else []),
        ]
        for ref in refs:
            (self.checkout.git_folder / f"{ref}.lock").unlink(missing_ok=True)
        if self.exists:
            for lock in Path(self.record.git_folder).glob("*.lock"):
                lock.unlink()
            if self.record.moving:
                self.move_to(self.tip)

    def create(self, issue: str, start: str) -> None:
        """Commits that an earlier worktree left unpushed are kept."""
        if self.record.git_folder and self.folder.is_dir():
            # Git has forgotten it, as after a new clone in the same place. Its files may be the only copy.
            self.folder.rename(f"{self.folder}.kept-{os.urandom(3).hex()}")
        if not (self.tip and self.record.pushed):
            self.note(pushed=start, working=None, finished=None)
            self._set_tip(start)
        # Git cannot have both `steersman` and `steersman/42`.
        taken = self._shared("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/steersman")
        free = {"steersman", self.branch}.isdisjoint(taken.split("\n"))
        self.note(issue=issue, git_folder="", set_up=False, owns_branch=self.record.owns_branch or free)
        self._discard_folder()
        self._ignore_file.write_text("")
        self._note_local(None)
        with self.checkout.exclusive():
            self._shared("worktree", "add", "--detach", "--no-checkout", str(self.folder), self.tip)
        self.note(git_folder=Git(self.folder)("rev-parse", "--absolute-git-dir"), moving=True)
        self.move_to(self.tip)

    def leave_out_changes(self) -> None:
        """What `setup` made or changed is no part of the work, even where the project does not ignore it."""
        self.git("add", "--update")
        self._note_local(self.git("write-tree"))
        self.git("read-tree", "--reset", self.tip)
        made = self._untracked("--directory", "--no-empty-directory")
        patterns = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in made)
        with self._ignore_file.open("ab") as file:
            file.write(os.fsencode("".join(f"/{pattern}\n" for pattern in patterns)))

    def save(self, message: str, default_name: str, *, even_if_empty: bool = False) -> None:
        """Commit the files as they are. An agent's own commits become part of this one."""
        git, tip = self.git, self.tip
        self._unstage_ignored()
        git("add", "--update")
        if new := self._untracked():
            git("update-index", "--add", "--replace", "-z", "--stdin", input="\0".join(new) + "\0")
        tree = files = git("write-tree")
        if self._local:
            tree = self._patch(files, self._local, f"{self._local}^")
        asked = "\n".join(("HEAD", "MERGE_HEAD", f"{tip}^{{tree}}"))
        *heads, saved = git("cat-file", "--batch-check=%(objectname)", input=asked).split("\n")
        heads = [head for head in heads if head != tip and not head.endswith("missing")]
        for name in (self.branch, default_name) if heads else ():
            found, upstream = git.ask("rev-parse", "--quiet", "--verify", f"refs/remotes/origin/{name}")
            merged = found and self.history.shared(upstream, *heads)
            if merged and not self.history.contains(tip, merged):
                tip = self.history.merge(tip, merged, name=f"origin/{name}", resolved=tree)
                saved = self.history.tree(tip)
        if tree != saved or even_if_empty:
            tip = self.history.commit(tree, [tip], message)
        if tip != self.tip or heads:
            self._set_tip(tip)
            Path(self.record.git_folder, "MERGE_HEAD").unlink(missing_ok=True)
            self._point_head()
        if self._local:
            self._note_local(files)

    def _patch(self, tree: str, old: str, new: str, *, files_too: bool = False) -> str:
        """Make the index that tree with the changes from `old` to `new`, but for files in which they conflict."""
        patched, conflicts = self.history.patched(tree, old, new)
        self.git("read-tree", "--reset", "--no-recurse-submodules", *(["-u"] if files_too else []), patched)
        if conflicts:
            self.git(
                *("restore", f"--source={tree}", "--staged", *(["--worktree"] if files_too else [])),
                *("--no-recurse-submodules", "--pathspec-from-file=-", "--pathspec-file-nul"),
                input="".join(f":(literal){path}\0" for path in conflicts),
            )
        return self.git("write-tree")

    def _note_local(self, files: str | None) -> None:
        if files and files != self.history.tree(self.tip):
            self._local = self.history.commit(files, [self.tip], "What setup changed\n")
            self._shared("update-ref", self._local_ref, self._local)
        elif self._local:
            self._shared("update-ref", "-d", self._local_ref)
            self._local = ""

    def _unstage_ignored(self) -> None:
        """An agent's `git add -A` knows nothing of what `setup` made, such as a `.env`."""
        listed = self.git("ls-files", "-z", "--cached", "--ignored", f"--exclude-from={self._ignore_file}")
        if staged := set(listed.split("\0")[:-1]):
            added = self.git("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", self.tip, "--")
            made = "".join(f"{path}\0" for path in added.split("\0") if path in staged)
            self.git("update-index", "--force-remove", "-z", "--stdin", input=made)

    def move_to(self, commit: str) -> None:
        """Only after `save`. Git writes just the files that differ."""
        self.note(moving=True)
        self._set_tip(commit)
        self.git("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        self._clean()
        if local := self._local:
            self._note_local(self._patch(self.history.tree(commit), f"{local}^", local, files_too=True))
            self.git("read-tree", "--reset", commit)
        self._point_head()
        self.note(moving=False)

    def uncommit(self, commit: str) -> None:
        """Go back to that commit, and leave the files as they are."""
        self._set_tip(commit)
        self._point_head()

    def _clean(self) -> None:
        """Remove what was ignored by a rule that is now gone, or the next step would commit it."""
        for path in self._untracked():
            if not path.endswith("/"):
                (self.folder / path).unlink()
                with contextlib.suppress(OSError):
                    os.removedirs((self.folder / path).parent)

    def set_aside(self) -> str:
        """Keep the tip under a name of its own, before it is given up."""
        name = f"refs/steersman/kept/{self.folder.name}-{self.tip[:12]}"
        self._shared("update-ref", name, self.tip)
        return name

    def inner_repositories(self) -> list[str]:
        """Git commits none of the files in a folder that has a `.git` of its own."""
        folders = (path for path in self._untracked() if path.endswith("/"))
        return [
            path for path in folders if any(each.name != ".git" for each in (self.folder / path).iterdir())
        ]

    def holds_unpushed_work(self) -> bool:
        if self.tip and self.tip != self.record.pushed:
            return True
        if not self.exists or self.record.moving:
            return False
        if self._local and self._shared("rev-parse", f"{self._local}^") != self.tip:
            return True
        unchanged = self.git.ask("diff", "--quiet", "--no-ext-diff", self._local or self.tip, "--")[0]
        return bool(self._untracked()) or not unchanged

    def remove(self) -> None:
        self.note(git_folder="")
        self._discard_folder()
        if self.record.owns_branch:
            # This fails, as it should, if the user has checked the branch out since.
            with contextlib.suppress(GitFailed), self.checkout.exclusive():
                self._shared("branch", "--delete", "--force", self.branch)
        self._note_local(None)
        self._shared("update-ref", "-d", self._ref)
        self._ignore_file.unlink(missing_ok=True)
        self._record_file.unlink()

    def _discard_folder(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        # Not `worktree prune`, which would also forget the user's worktrees on a disk that is not mounted.
        with contextlib.suppress(GitFailed), self.checkout.exclusive():
            self._shared("worktree", "remove", "--force", "--force", str(self.folder))

    def _untracked(self, *options: str) -> list[str]:
        ignored = ("--exclude-standard", f"--exclude-from={self._ignore_file}")
        return self.git("ls-files", "-z", "--others", *ignored, *options).split("\0")[:-1]

    def _set_tip(self, commit: str) -> None:
        if commit != self.tip:
            self._shared("update-ref", self._ref, commit)
            self.tip = commit

    def _point_head(self) -> None:
        if self.record.owns_branch:
            self.git("update-ref", f"refs/heads/{self.branch}", self.tip)
            self.git("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")
        else:
            self.git("update-ref", "--no-deref", "HEAD", self.tip)
