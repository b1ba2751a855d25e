from tests.support.faults import decision, installation
from tests.web.inbox.test_visibility import minutes_pass
from tests.web.inbox.visitor import Visitor


def test_an_open_inbox_over_300_public_repositories_leaves_a_stop_its_calls(new_stack):
    stack = new_stack().start()
    issues = [stack.add_issue(private=False) for _ in range(300)]
    for issue in issues:
        issue.start_run()
    visitor = Visitor(stack)
    visitor.sign_in("maya")
    before = len(stack.github.calls())

    for _ in range(3):
        minutes_pass(stack)
        assert issues[-1].name in visitor.get("/runs", params={"q": issues[-1].name}).text

    checks = [
        call for call in stack.github.calls()[before:] if call.path.endswith(("/permission", "/repositories"))
    ]
    assert [call for call in checks if call.installation_id == installation(issues[0])] == []
    assert len(checks) == 3 * 3
    issues[0].post("/abort")
    assert decision(issues[0]) == ("abort", "operator-abort")
    visitor.http.close()
