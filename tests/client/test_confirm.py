import re

import pytest

from steersman import Aborted, BadInput, Parked


def test_a_command_under_the_runner_goes_on_only_after_a_yes(shell, issue):
    shell.pipeline(
        deploy="steersman confirm 'Run `first`' && touch first; steersman confirm 'Run `second`' || touch refused"
    )
    runner = shell.start("run", issue)

    for verb in ("approve", "reject"):
        issue.comment(f"/{verb} {re.search(r'`(a-.*?)`', issue.next_reply())[1]}", "sam")

    runner.ends(0)
    assert (shell.folder / "first").exists()
    assert (shell.folder / "refused").exists()


def test_a_run_that_does_not_wait_finds_the_decision_by_its_key(client, issue):
    def attempt(**options):
        run = client.run(issue.name, ["deploy"], wait=False)
        return [run.confirm("Drop the table", **options) for _ in run]

    with pytest.raises(BadInput, match="needs a `key`"):
        attempt()
    with pytest.raises(Parked) as parked:
        attempt(key="drop")
    issue.comment(f"{parked.value.clears}: go on")

    assert [(each.state, each.by, each.note) for each in attempt(key="drop")] == [
        ("approved", "maya", "go on")
    ]


def test_an_abort_is_no_refusal(client, issue):
    run = client.run(issue.name, ["deploy"])
    run.next_step()
    asked = run.confirm("Drop the table", wait=0)

    issue.comment("/abort")

    assert client.approval(asked.id, wait=True).state == "abandoned"
    with pytest.raises(Aborted):
        run.next_step()


def test_a_long_command_is_shown_whole_and_its_line_breaks_are_told_from_ours(client, issue):
    command = f"echo {'word ' * 40}{' ' * 200}--force\nrm -rf build"
    issue.transition()

    client.confirm(issue.name, f"Run this:\n\n```sh\n{command}\n```", wait=0)

    shown = re.sub(r"(?m)^> ?", "", issue.next_reply())
    assert command not in shown
    assert command in shown.replace("⤸\n", "")
