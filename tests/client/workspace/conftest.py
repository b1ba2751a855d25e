import json
import subprocess

import pytest

from tests.support.waiting import eventually

PERSON = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Maya"), ("EMAIL", "maya@example.com"))
}


class Project:
    """A bare origin whose default branch is `trunk`, the user's checkout, and a teammate's."""

    def __init__(self, shell, issue):
        self.shell, self.issue, self.home = shell, issue, shell.folder
        self.number = issue.name.partition("#")[2]
        self.branch, self.origin = f"steersman/{self.number}", self.home / "origin.git"
        self.name = issue.repository.replace("/", "-")
        shell.env |= PERSON
        self.git("init", "-q", "--bare", "-b", "trunk", self.origin, cwd=self.home)
        self.teammate = self.clone("teammate")
        self.pushes("echo '*.log' > .gitignore; seq -f 'line %g' 20 > code; echo old > doomed", to="trunk")
        self.checkout = self.clone("checkout")
        issue.stack.github.set_origin(issue.repository, str(self.origin))

    def git(self, *words, cwd=None):
        done = subprocess.run(
            ["git", *map(str, words)],
            cwd=cwd or self.origin,
            env=self.shell.env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def clone(self, name, *options):
        self.git("clone", "-q", *options, f"file://{self.origin}", name, cwd=self.home)
        return self.home / name

    def push_script(self, change, to=None):
        to = to or self.branch
        return (
            f"(cd {self.teammate}; git fetch -q; git checkout -q -B {to} origin/{to} || git checkout -q -B {to}; "
            f"{change}; git add -A; git commit -q --allow-empty -m 'By hand'; git push -q {self.origin} {to})"
        )

    def pushes(self, change, to=None):
        """A teammate does."""
        subprocess.run(["sh", "-ec", self.push_script(change, to)], env=self.shell.env, check=True)

    def pipeline(self, top="", end="", **phases):
        """Each phase is a script, or a script and further keys."""
        tables = []
        for name, phase in phases.items():
            script, keys = (phase, "") if isinstance(phase, str) else phase
            self.does(name, script)
            command = json.dumps(f"echo {name} >> ~/ran; . ~/{name}.sh")
            tables.append(f"[[phases]]\nname = '{name}'\ncommand = {command}\n{keys}")
        head = f"name = '{self.name}'\nrepository = '{self.issue.repository}'\nworkspace = true\n{top}"
        (self.home / "steersman.toml").write_text("\n".join([head, *tables, end]))

    def does(self, phase, script):
        (self.home / f"{phase}.sh").write_text(script)

    def start(self, *words, cwd=None, **env):
        words = words or ("run", self.issue, "--no-wait")
        return self.shell.start(*words, "-f", self.home / "steersman.toml", cwd=cwd or self.checkout, **env)

    def run(self, code=0, **options):
        return self.start(**options).ends(code)

    def elsewhere(self, name, *options):
        """For `run`, on another machine."""
        return {"cwd": self.clone(name, *options), "XDG_STATE_HOME": str(self.home / f"{name}-state")}

    def waits_for(self, kind):
        (item,) = eventually(lambda: [each for each in self.issue.queue if each["kind"] == kind])
        return item

    def escalation(self):
        return self.waits_for("escalation")["text"]

    def settle(self, kind, verb, note=""):
        assert self.issue.comment(f"{verb} {self.waits_for(kind)['id']}{note}").reaction == "+1"

    def approve(self):
        self.settle("gate", "/approve")

    def resume(self):
        self.settle("escalation", "/resume")

    def files(self, ref=None):
        return set(self.git("ls-tree", "-r", "--name-only", ref or self.branch).split("\n")) - {".gitignore"}

    def read(self, path):
        return self.git("show", f"{self.branch}:{path}")

    @property
    def head(self):
        return self.git("rev-parse", self.branch)

    @property
    def subjects(self):
        return self.git("log", "--reverse", "--first-parent", "--format=%s", f"trunk..{self.branch}").split(
            "\n"
        )

    @property
    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)").split()

    @property
    def workspaces(self):
        return sorted(
            path for path in self.home.glob(".local/state/steersman/workspaces/*/*") if path.is_dir()
        )

    def hook(self, script):
        """On the origin."""
        (hook := self.origin / "hooks/pre-receive").write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)


@pytest.fixture
def project(shell, issue):
    return Project(shell, issue)
