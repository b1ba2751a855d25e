import pytest

from tests.chaos.run import run


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_no_promise_breaks_while_everything_else_does(tmp_path_factory):
    result = run(tmp_path_factory.mktemp("chaos"), seed=1, issues=100)

    assert result.problems == []
    assert set(result.counts["kills"]) == {"web", "worker", "store", "rollback"}
    assert result.counts["deliveries"]["never made"]
    assert {"run", "paused", "operator-abort"} <= set(result.counts["answers after a rollback"])
    assert {"step_started", "question_asked", "approved"} <= set(result.counts["events"])
    assert {0, 401, 403, 502} <= set(result.counts["GitHub's answers"])
