from tests.support.waiting import eventually


def test_a_run_that_only_an_orchestrator_knows_gets_its_title(issue):
    issue.escalate("Stuck.")
    assert eventually(lambda: issue.state["title"]) == "Retry failed requests"
    assert [(item["title"], item["text"]) for item in issue.queue] == [("Retry failed requests", "Stuck.")]
