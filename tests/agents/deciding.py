"""A person who decides what an agent asks to do."""

from tests.support.waiting import eventually


def request(issue, describe=str):
    """The id of the one open action approval, and the comment that announced it."""
    [item] = eventually(lambda: [each for each in issue.queue if each["kind"] == "action"], 30, describe)
    return item["id"], issue.next_reply()


def approve(issue, id_):
    issue.comment(f"/approve {id_}")


def reject(issue, id_, reason):
    issue.comment(f"/reject {id_} {reason}")
