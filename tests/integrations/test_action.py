import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.integrations.actions_runner import ACTION, EXAMPLE, PERMISSIONS, ROOT, WAKES, WORKFLOW, Runner
from tests.support.waiting import eventually


@pytest.fixture
def issue(waking_stack):
    return waking_stack.add_issue()


@pytest.fixture
def runner(tmp_path, issue):
    made = Runner(tmp_path, issue)
    yield made
    for job in made.jobs:
        job.process.kill()
        job.process.wait()
    made.origin.close()


def wakes(issue):
    return [each.inputs for each in issue.github.dispatches() if each.repo == issue.repository]


def wake(issue, number):
    return eventually(lambda: wakes(issue)[number - 1 :])[0]


def one_phase(command):
    return f"[[phases]]\nname = 'work'\ncommand = '''{command}'''\nstdin = true\n"


def test_the_example_parks_and_is_woken_until_it_is_done(issue, runner):
    first = runner.dispatch({"issue": issue.name})
    assert first.outputs == ("parked", "question")
    assert "/answer" in first.read("summary")
    assert "Which database?" in issue.next_reply()
    assert wakes(issue) == []

    issue.comment("/answer postgres")
    second = runner.dispatch(wake(issue, 1))
    assert second.outputs == ("parked", "gate")
    assert "[plan]" in second.log and "postgres" in second.log
    assert "Finished plan." in issue.next_reply()

    issue.comment("/approve")
    third = runner.dispatch(wake(issue, 2))
    assert third.outputs == ("done", "")
    assert "[implement]" in third.log and "[plan]" not in third.log

    issue.comment("/redo implement add a test")
    fourth = runner.dispatch(wake(issue, 3))
    assert fourth.outputs == ("done", "")
    assert "add a test" in fourth.log
    assert (len(wakes(issue)), issue.unread_replies()) == (3, [])
    assert runner.origin.git("show", f"steersman/{issue.number}:implement.md") == "Finished implement.\n" * 2
    assert len(issue.github.pull_requests(issue.repository)) == 1

    assert "[" not in runner.dispatch(wake(issue, 3)).ends().log
    assert runner.dispatch({"issue": issue.name, "fresh": "true"}).outputs == ("parked", "question")


def test_an_abort_ends_the_job_and_a_resume_starts_another(issue, runner):
    runner.files["steersman.toml"] = one_phase("echo working; sleep 100")
    job = runner.dispatch({"issue": issue.name}, **{"kill-on-abort": "true"})
    eventually(lambda: "working" in job.log)
    issue.comment("/abort")
    assert job.outputs == ("aborted", "operator-abort")
    assert wakes(issue) == []

    runner.files["steersman.toml"] = one_phase("true")
    issue.comment("/resume")
    assert runner.dispatch(wake(issue, 1)).outputs == ("done", "")


def test_an_interrupted_job_hands_its_step_to_the_next(issue, runner):
    runner.files["steersman.toml"] = one_phase("echo working; sleep 100")
    job = runner.dispatch({"issue": issue.name})
    eventually(lambda: "working" in job.log)
    job.process.send_signal(signal.SIGTERM)
    assert job.ends(130).obeyed == []

    runner.files["steersman.toml"] = one_phase("echo again $STEERSMAN_STEP")
    assert "again 1" in runner.dispatch(wake(issue, 1)).ends().log


def test_a_failing_command_parks_the_run(issue, runner):
    runner.files = {"agents/mine.toml": one_phase("exit 3")}
    job = runner.dispatch(
        {"issue": f" #{issue.number} "}, file="mine.toml", **{"working-directory": "agents"}
    )

    assert job.outputs == ("parked", "escalation")
    assert "status 3" in issue.next_reply()


def test_peoples_text_reaches_the_agent_and_not_the_shell_the_outputs_or_the_runner(issue, runner):
    text = "$(touch injected) `touch injected` ${{ secrets.STEERSMAN_TOKEN }}\n::error::boom\nresult=evil"
    issue.comment(f"/steer {text}")
    runner.files["steersman.toml"] = one_phase("cat; env")
    job = runner.dispatch({"issue": issue.name}).ends()

    assert all(line in job.log for line in text.splitlines())
    assert job.read("output") == "result=done\nreason=\n"
    assert job.obeyed == []
    assert issue.stack.token not in job.log and runner.origin.TOKEN not in job.log
    assert not (job.folder / "injected").exists()


@pytest.mark.parametrize(
    ("inputs", "settings", "message"),
    [
        ({"issue": '1"; touch injected; $(touch injected)\n::error::boom'}, {}, "is not an issue"),
        ({"issue": "##[error]boom"}, {}, "is not an issue"),
        ({"issue": "--help"}, {}, "is not an issue"),
        ({"issue": "acme/elsewhere#1"}, {}, "issue's own repository"),
        ({"issue": ""}, {}, "`issue` is empty"),
        ({"issue": "1"}, {"token": ""}, "`token` is empty"),
        ({"issue": "1"}, {"url": ""}, "`url` is empty"),
        ({"issue": "1"}, {"fresh": "yes"}, "true or false"),
        ({"issue": "1"}, {"file": "$(touch injected)"}, "No such file"),
    ],
)
def test_a_bad_input_fails_the_job_and_starts_nothing(issue, runner, inputs, settings, message):
    job = runner.dispatch(inputs, **settings).ends(2)

    assert message in job.log
    assert (job.read("output"), job.obeyed, issue.state["run"]) == ("", [], None)
    assert not (job.folder / "injected").exists()


@pytest.mark.slow
def test_a_server_on_hold_parks_the_job_and_its_release_wakes_it(new_stack, tmp_path):
    stack = new_stack(rules=WAKES)
    stack.github.configure_app(permissions=PERMISSIONS)
    issue = stack.start().add_issue()
    stack.stored.server.hold("emptied")
    runner = Runner(tmp_path, issue)
    assert runner.dispatch({"issue": issue.name}).outputs == ("parked", "hold")
    runner.origin.close()
    assert wakes(issue) == []

    released = stack.command("release", input="y\n")
    assert released.returncode == 0, released.stderr
    assert wake(issue, 1) == {"issue": issue.name}


def test_no_shell_line_holds_an_expression():
    lines = [
        step["run"] for step in ACTION["runs"]["steps"] + WORKFLOW["jobs"]["agent"]["steps"] if "run" in step
    ]

    assert lines and not any("${{" in line for line in lines)


@pytest.fixture(scope="module")
def actionlint():
    venv = Path(sys.prefix)
    program = Path(shutil.which("actionlint") or venv / "actionlint/bin/actionlint")
    if not program.exists():
        fetch = [venv / "bin/uv", "run", "--quiet", "--no-project", "--python", venv, "--with", "py-rattler"]
        subprocess.run(
            [*fetch, ROOT / "script/support/conda_install.py", "actionlint", venv / "actionlint"], check=True
        )
    return program


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_actionlint_accepts_the_workflow_and_the_action(actionlint, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copytree(ROOT / "action", tmp_path / "action")

    def problems(workflow):
        (tmp_path / ".github/workflows/agent.yml").write_text(workflow)
        linted = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert bool(linted.returncode) == bool(linted.stdout), linted.stderr
        return linted.stdout

    example = (EXAMPLE / "agent.yml").read_text()
    # It reads an action's inputs and outputs only if it is local, and steps only in a workflow.
    local = example.replace("OWNER/steersman/action@main", "./action")
    inlined = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {
            "action": {
                "runs-on": "ubuntu-24.04",
                "outputs": {name: output["value"] for name, output in ACTION["outputs"].items()},
                "steps": ACTION["runs"]["steps"],
            }
        },
    }
    assert problems(example) == problems(local) == problems(yaml.safe_dump(inlined)) == ""
    assert "resutl" in problems(local.replace("outputs.result", "outputs.resutl"))
    assert "tokn" in problems(yaml.safe_dump(inlined).replace("inputs.token", "inputs.tokn"))
