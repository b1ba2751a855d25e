from tests.support.waiting import eventually

SCRIPT = {"Steersman-Script": "1"}


def test_a_poll_of_the_queue_gets_no_body_until_a_card_changes(visitor, issue):
    issue.start_run(phases=[{"name": "plan", "gate": True}, "build"])
    issue.transition()
    issue.transition(finished=1, evidence={"summary": "First plan"})

    def unchanged_poll():
        seen = {"If-None-Match": visitor.get("/", headers=SCRIPT).response.headers["ETag"], **SCRIPT}
        return visitor.get("/", headers=seen).status == 304 and seen

    seen = eventually(unchanged_poll)
    issue.transition(finished=1, evidence={"summary": "Second plan"})
    assert "Second plan" in visitor.get("/", headers=seen).text
