"""A store with no server, for tests that decide who gets to it first."""

from app.core.model.inputs import IssueKey, Repository

REPOSITORY = Repository(id=1, name="acme/api", installation=1, private=True)


def steering_on(stack):
    stack.store.start()
    stack.stored.directory.note_repository(REPOSITORY)
    stack.stored.server.release()
    return stack.steering


def key(number):
    return IssueKey(REPOSITORY.id, number)
