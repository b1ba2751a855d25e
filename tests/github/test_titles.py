from tests.support.waiting import eventually


def test_a_run_that_only_an_orchestrator_knows_gets_its_title(issue):
    issue.escalate("Stuck.")
    assert eventually(lambda: issue.state["title"]) == "Retry failed requests"
    assert [(item["title"], item["text"]) for item in issue.queue] == [("Retry failed requests", "Stuck.")]


def test_an_issue_that_is_paused_before_its_first_run_has_its_title_from_the_comment(issue):
    issue.comment("/pause")
    assert issue.queue[0]["title"] == "Retry failed requests"


def test_a_new_title_is_followed(issue):
    issue.start_run()
    issue.github.edit_issue(issue.name, title="Orders \u202ecome back twice")
    eventually(lambda: issue.state["title"] == "Orders \\u202ecome back twice")
