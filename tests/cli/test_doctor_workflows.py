from tests.cli.test_doctor import MANIFEST, Report


def test_a_workflow_to_wake_must_exist_and_be_enabled(new_stack):
    stack = new_stack(rules='[defaults]\nwake = { workflow = "agent.yml" }')
    stack.github.configure_app(permissions=MANIFEST["default_permissions"] | {"actions": "write"})
    states = {"fine": {"agent.yml": "active"}, "off": {"agent.yml": "disabled_manually"}, "bare": {}}
    for name, workflows in states.items():
        stack.github.set_workflows(stack.add_repository(f"acme/{name}"), workflows)

    report = Report(stack)

    assert "agent.yml is active in acme/fine." in report.lines("ok")["workflows"]
    assert "in acme/off: it is disabled manually." in report.lines("FAIL")["workflows"]
    assert "in acme/bare: GitHub answered 404" in report.lines("FAIL")["workflows"]


def test_so_must_its_ref_where_the_app_may_see_branches(new_stack):
    stack = new_stack(rules='[defaults]\nwake = { workflow = "agent.yml", ref = "release/2" }')
    stack.github.configure_app(permissions={"issues": "write", "metadata": "read", "actions": "write"})
    for name, branch in {"fine": "release/2", "stale": "main", "private": "main"}.items():
        repository = stack.add_repository(f"acme/{name}", private=name == "private")
        stack.github.set_workflows(repository, {"agent.yml": "active"}, branch=branch)

    report = Report(stack)

    assert "in acme/stale: there is no branch or tag `release/2`." in report.lines("FAIL")["workflows"]
    assert "agent.yml is active in acme/fine, acme/private." in report.lines("ok")["workflows"]
    assert "`ref` is not checked in acme/private:" in report.lines("note")["workflows"]
