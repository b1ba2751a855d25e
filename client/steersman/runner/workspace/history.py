"""Reads and makes commits without touching any file, so that a conflict or a crash leaves nothing half done."""

from dataclasses import dataclass

from steersman.runner.workspace import message
from steersman.runner.workspace.git import Git, GitFailed
from steersman.runner.workspace.message import Author


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    message: str

    @property
    def author(self) -> Author | None:
        return message.author_of(self.message)


@dataclass
class Clash(Exception):
    """The commit's changes cannot be applied, or undone, because other changes overlap them."""

    commit: Commit
    files: list[str]


@dataclass(frozen=True)
class History:
    git: Git

    def tree(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.git.ask("merge-base", "--is-ancestor", ancestor, commit)[0]

    def shared(self, commit: str, *others: str) -> str | None:
        """The newest ancestor of `commit` that one of the others has too."""
        return self.git.ask("merge-base", commit, *others)[1] or None

    def log(self, *revisions: str) -> list[Commit]:
        """Newest first."""
        listed = self.git(
            "rev-list", "--topo-order", "--no-commit-header", "--format=%H %P%n%B%x00", *revisions
        )
        entries = (entry.lstrip("\n").partition("\n") for entry in listed.split("\0")[:-1])
        return [Commit(ids.split()[0], ids.split()[1:], text) for ids, _, text in entries]

    def changed(self, old: str, new: str, *paths: str) -> list[str]:
        return self.git("diff-tree", "-r", "-z", "--name-only", old, new, "--", *paths).split("\0")[:-1]

    def commit(self, tree: str, parents: list[str], text: str) -> str:
        return self.git("commit-tree", tree, *(word for each in parents for word in ("-p", each)), input=text)

    def standing_work(self, run: str, tip: str, default: str) -> list[tuple[Commit, Author]]:
        """The commits of the run's steps that nobody has undone, newest first."""
        steps: set[str] = set()
        reverted: tuple[str, ...] = ()
        standing = []
        for commit in self.log(tip, f"^{default}"):
            reverted += tuple(message.reverted_by(commit.message))
            if message.trailer(commit.message, "Run") == run:
                steps.update(message.trailer(commit.message, "Undoes").split())
                author = commit.author
                if author and str(author.step) not in steps and not commit.id.startswith(reverted):
                    standing.append((commit, author))
        return standing

    def undo(self, tip: str, work: list[tuple[Commit, Author]], author: Author) -> str:
        """One new commit that takes out these, and leaves all others as they are."""
        tree = self.tree(tip)
        for commit, _ in work:
            tree = self._apply(commit, commit.id, commit.parents[0], onto=tree)
        return self.commit(tree, [tip], message.of_undo(author, {commit.id: by for commit, by in work}))

    def replay(self, commits: list[Commit], onto: str) -> str:
        for commit in reversed(commits):
            tree = self._apply(commit, commit.parents[0], commit.id, onto=self.tree(onto))
            onto = self.commit(tree, [onto, *commit.parents[1:]], commit.message)
        return onto

    def condensed(self, commits: list[Commit]) -> str:
        """The same files, without the commits whose work a later one of these has revised or undone."""
        kept = commits[:1]
        for commit in commits[1:]:
            if not _replaces(kept[-1], commit):
                kept.append(commit)
        tip = commits[-1].parents[0]
        for commit in reversed(kept) if kept != commits else ():
            tip = self.commit(self.tree(commit.id), [tip, *commit.parents[1:]], commit.message)
        return commits[0].id if kept == commits else tip

    def merge(self, tip: str, other: str, *, name: str, resolved: str) -> str:
        """Apart from the step's own commit, so that undoing the step does not undo other people's work."""
        tree, conflicts = self._merge(tip, other)
        return self.commit(resolved if conflicts else tree, [tip, other], f"Merge {name}\n")

    def without(self, commits: list[Commit], folder: str) -> str:
        """The same commits, with one folder at the top left as it was before them."""

        def entries(commit: str, *, wanted: bool) -> list[str]:
            listed = self.git("ls-tree", "-z", "--full-tree", commit).split("\0")[:-1]
            return [f"{each}\0" for each in listed if (each.partition("\t")[2].lower() == folder) == wanted]

        tip = commits[-1].parents[0]
        before = entries(tip, wanted=True)
        for commit in reversed(commits):
            tree = self.git("mktree", "-z", input="".join(entries(commit.id, wanted=False) + before))
            tip = self.commit(tree, [tip, *commit.parents[1:]], commit.message)
        return tip

    def patched(self, tree: str, old: str, new: str) -> tuple[str, list[str]]:
        """The tree with the changes from `old` to `new`, and the files in which they conflict."""
        old, new = self.tree(old), self.tree(new)
        if old == tree:
            return new, []
        # Three throwaway commits stand in for --merge-base, which git has only from 2.40.
        base = self.commit(old, [], "base")
        return self._merge(self.commit(tree, [base], "ours"), self.commit(new, [base], "theirs"))

    def _apply(self, commit: Commit, old: str, new: str, *, onto: str) -> str:
        tree, conflicts = self.patched(onto, old, new)
        if conflicts:
            raise Clash(commit, conflicts)
        return tree

    def _merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        clean, said = self.git.ask(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
        )
        if not said:
            raise GitFailed("merge-tree", f"It could not merge {ours} and {theirs}.")
        tree, *files = filter(None, said.split("\0"))
        # A conflict between renamed folders is in no one file.
        return tree, [] if clean else files or ["."]


def _replaces(later: Commit, commit: Commit) -> bool:
    if not (author := commit.author):
        return False
    undone = str(author.step) in message.trailer(later.message, "Undoes").split()
    return undone or message.trailer(later.message, "Phase") == author.phase
