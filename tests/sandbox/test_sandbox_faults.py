from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sandbox.clients import as_installation

REPO = "/repos/acme/api"


def post(api, repo=REPO):
    return api("POST", f"{repo}/issues/1/comments", {"body": "hello"})


def test_a_script_spoils_only_the_next_matching_calls(github, issue, api):
    github.fail(502, method="POST", path="/comments$", times=2)
    assert api("GET", f"{REPO}/issues/1/comments").status == 200
    assert [post(api).status for _ in range(3)] == [502, 502, 201]
    assert len(github.replies(issue)) == 1


@pytest.mark.parametrize(("fault", "posted"), [("lose", 1), ("hang", 0)])
def test_an_unanswered_call_may_or_may_not_have_taken_effect(github, issue, api, fault, posted):
    github.fail(fault, seconds=0.01)
    with pytest.raises(ConnectionError):
        post(api)
    assert len(github.replies(issue)) == posted
    assert [each.status for each in github.calls(path="comments")] == [0]


def test_each_kind_of_rate_limit_has_its_own_signs(github, issue, api):
    for fault in ("primary", "secondary", "secondary_bare"):
        github.fail(fault, seconds=7)
    answers = [post(api) for _ in range(3)]
    signs = [
        (it.status, it.headers["x-ratelimit-remaining"] == "0", it.headers["retry-after"]) for it in answers
    ]
    assert signs == [(403, True, None), (403, False, "7"), (403, False, None)]
    assert github.refusals() == {}


def test_the_same_seed_gives_the_same_faults(github, api):
    def statuses(seed):
        github.fail_randomly(seed=seed, bad_gateway=0.3, secondary=0.3)
        return [api("GET", REPO).status for _ in range(20)]

    assert statuses(1) == statuses(1) != statuses(2)
    assert set(statuses(1)) == {200, 403, 502}
    github.fail_randomly(seed=1, expire_tokens=1)
    assert api("GET", REPO).status == 401
    github.heal()
    assert (api("GET", REPO).status, as_installation(github)("GET", REPO).status) == (401, 200)


def test_an_installation_gets_80_writes_a_minute_and_500_an_hour(github, issue, api):
    github.add_issue(github.add_repo("other/api").full_name)
    github.configure_app(echo=False)
    github.enforce_limits()
    assert [post(api).status for _ in range(81)] == [201] * 80 + [403]
    assert post(as_installation(github, "other/api"), "/repos/other/api").status == 201
    for minute in range(1, 7):
        github.set_clock_offset(minute * 61)
        while post(api).status == 201:
            pass
    assert len(github.replies(issue)) == 500
    assert github.refusals() == {"writes_per_minute": 6, "writes_per_hour": 1}


def test_the_hourly_budget_counts_down_and_comes_back(github, api):
    github.enforce_limits(calls_per_hour=2)
    answers = [api("GET", REPO) for _ in range(3)]
    assert [(it.status, it.headers["x-ratelimit-remaining"]) for it in answers] == [
        (200, "1"),
        (200, "0"),
        (403, "0"),
    ]
    github.set_clock_offset(3601)
    assert as_installation(github)("GET", REPO).status == 200


def test_a_call_beyond_the_concurrent_limit_is_refused(github, api):
    github.enforce_limits(concurrent=1)
    github.fail("hang")
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(api, "GET", REPO)
        github.wait_for_calls(1, "GET", REPO)
        status, refusals = api("GET", REPO).status, github.refusals()
        github.stop()
        assert isinstance(hung.exception(), ConnectionError)
    assert (status, refusals) == (403, {"concurrent": 1})
