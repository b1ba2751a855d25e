"""What catch-up depends on: threads that can be read, and a delivery log that cannot be trusted."""

from tests.sandbox.clients import as_app, as_installation, last_edits

REPO = "/repos/acme/api"


def test_a_comment_can_get_no_delivery_at_all(github, issue, api, receiver):
    event = github.comment(issue, "/abort", by="maya", deliver="never")

    assert (event.guid, receiver.received, github.attempts()) == ("", [], [])
    assert [each["id"] for each in api("GET", f"{REPO}/issues/comments").json] == [event.id]


def test_a_late_row_enters_the_log_under_its_own_time(github, issue):
    github.set_log_lag(180)
    late = github.comment(issue, "first", by="maya", deliver="dropped")
    github.set_log_lag(0)
    prompt = github.comment(issue, "second", by="maya", deliver="dropped")

    def listed():
        return [row["guid"] for row in as_app(github)("GET", "/app/hook/deliveries").json]

    assert listed() == [prompt.guid]
    github.set_clock_offset(180)
    assert listed() == [prompt.guid, late.guid]


def test_an_unchanged_answer_is_a_free_304_for_the_same_token_only(github, issue, api):
    github.enforce_limits()
    path = f"{REPO}/issues/comments"
    first = api("GET", path)
    condition = {"If-None-Match": first.headers["ETag"]}

    again = api("GET", path, headers=condition)
    assert (again.status, again.text, again.headers["x-ratelimit-used"]) == (304, "", "1")
    assert as_installation(github)("GET", path, headers=condition).status == 200
    github.comment(issue, "hi", by="maya")
    assert api("GET", path, headers=condition).status == 200


def test_only_graphql_tells_an_edit_from_a_moved_time(github, issue, api):
    touched, edited, deleted = (github.comment(issue, "hi", by="maya").id for _ in range(3))
    github.touch(touched)
    github.edit(edited, "bye", by="sam")
    rows = {each["id"]: each for each in api("GET", f"{REPO}/issues/comments").json}
    github.delete(deleted)

    answer = last_edits(github, api, *(rows[each]["node_id"] for each in (touched, edited, deleted)))

    assert rows[touched]["updated_at"] > rows[touched]["created_at"]
    assert answer["data"]["nodes"] == [
        {"lastEditedAt": None, "editor": None},
        {"lastEditedAt": rows[edited]["updated_at"], "editor": {"__typename": "User", "login": "sam"}},
        None,
    ]
    assert [error["type"] for error in answer["errors"]] == ["NOT_FOUND"]


def test_a_pull_requests_head_reviews_and_diff_comments_are_listed_apart(github, issue, api):
    pull = github.add_pull_request("acme/api", sha="a" * 40)
    review = github.review(pull, "no", by="maya", state="changes_requested")
    diff = github.diff_comment(pull, "here", by="maya")
    github.push(pull, sha="c" * 40)

    assert api("GET", f"{REPO}/pulls/2").json["head"]["sha"] == "c" * 40
    (row,) = api("GET", f"{REPO}/pulls/2/reviews").json
    assert (row["id"], row["state"], row["commit_id"]) == (review.id, "CHANGES_REQUESTED", "a" * 40)
    for path in ("pulls/2/comments", "pulls/comments"):
        assert [each["id"] for each in api("GET", f"{REPO}/{path}").json] == [diff.id]
    assert api("GET", f"{REPO}/issues/comments").json == []
    assert api("GET", f"{REPO}/pulls/1").status == 404


def test_going_from_all_repositories_to_some_names_none_that_was_dropped(github, api, receiver):
    github.add_repo("acme/web")

    event = github.select_repos("acme", ["acme/web"])

    assert '"repositories_removed":[]' in github.signed(event.guid).text
    listed = api("GET", "/installation/repositories").json["repositories"]
    assert [each["full_name"] for each in listed] == ["acme/web"]
    assert api("GET", f"{REPO}/issues/comments").status == 404
