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
