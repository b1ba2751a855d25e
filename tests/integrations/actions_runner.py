"""As much of an Actions runner as the action and the example workflow use."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.integrations.origin import Origin

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/actions"
ACTION = yaml.safe_load((ROOT / "action/action.yml").read_text())
WORKFLOW = yaml.safe_load((EXAMPLE / "agent.yml").read_text())
WAKES = '[defaults]\nwake = { workflow = "agent.yml", ref = "release" }\n'
PERMISSIONS = {
    "issues": "write",
    "pull_requests": "write",
    "metadata": "read",
    "contents": "read",
    "actions": "write",
}


def expand(text, context):
    """Pastes values in as the runner does, so an expression in a shell line would be as dangerous here."""
    return re.sub(r"\$\{\{\s*(\S+)\s*\}\}", lambda found: context[found[1]], text)


@dataclass
class Job:
    process: subprocess.Popen
    folder: Path

    def read(self, name):
        return (self.folder / name).read_text()

    @property
    def log(self):
        return self.read("log")

    def ends(self, code=0):
        assert self.process.wait(60) == code, self.log
        return self

    @property
    def outputs(self):
        written = (line.split("=", 1) for line in self.ends().read("output").splitlines())
        context = {f"steps.run.outputs.{name}": value for name, value in written}
        return tuple(expand(output["value"], context) for output in ACTION["outputs"].values())

    @property
    def obeyed(self):
        """The log's lines that a runner would take as commands."""
        found, password = [], None
        for line in map(str.strip, self.log.splitlines()):
            if password:
                password = None if line == f"::{password}::" else password
            elif line.startswith("::stop-commands::"):
                password = line.split("::")[2]
            elif line.startswith("::") or "##[" in line:
                found.append(line)
        assert password is None, "later steps could not use commands"
        return found


class Runner:
    """Each job gets a new home and checkout, and a Python with nothing installed."""

    def __init__(self, folder, issue):
        self.folder, self.issue, self.jobs = folder, issue, []
        self.files = {name: (EXAMPLE / name).read_text() for name in ("steersman.toml", "agent.sh")}
        self.origin = Origin(folder, self.files)
        issue.github.set_origin(issue.repository, str(self.origin.path))
        (folder / "python3").symlink_to(Path(sys.executable).resolve())

    def dispatch(self, inputs, **settings):
        context = {
            "vars.STEERSMAN_URL": self.issue.stack.url,
            "secrets.STEERSMAN_TOKEN": self.issue.stack.token,
        }
        # YAML 1.1 reads the key `on` as true.
        declared = WORKFLOW[True]["workflow_dispatch"]["inputs"]
        assert inputs.keys() <= declared.keys()
        for name, each in declared.items():
            context[f"inputs.{name}"] = inputs[name] if name in inputs else str(each["default"]).lower()
        (use,) = (step for step in WORKFLOW["jobs"]["agent"]["steps"] if "/action@" in step.get("uses", ""))
        return self._use({name: expand(value, context) for name, value in use["with"].items()} | settings)

    def _use(self, given):
        context = {
            f"inputs.{name}": given.get(name, expand(each.get("default", ""), {"github.token": Origin.TOKEN}))
            for name, each in ACTION["inputs"].items()
        }
        (step,) = ACTION["runs"]["steps"]
        home = Path(tempfile.mkdtemp(dir=self.folder))
        self.origin.check_out(home)
        for name, text in (self.files | {"step.sh": expand(step["run"], context), "output": ""}).items():
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).write_text(text)
        env = {
            "PATH": f"{self.folder}:/usr/bin:/bin",
            "HOME": str(home),
            "GITHUB_ACTION_PATH": str(ROOT / "action"),
            "GITHUB_REPOSITORY": self.issue.repository,
            "GITHUB_OUTPUT": str(home / "output"),
            "GITHUB_STEP_SUMMARY": str(home / "summary"),
        }
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", home / "step.sh"],
                env=env | {name: expand(value, context) for name, value in step["env"].items()},
                cwd=home / expand(step["working-directory"], context),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.jobs.append(Job(process, home))
        return self.jobs[-1]
