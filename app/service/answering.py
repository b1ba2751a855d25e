"""What the inbox and a chat both need in order to turn what a person picked into a directive."""

from collections.abc import Callable

from app.core.answers.choices import way_to_choose
from app.service.steering import Steering
from app.store.snapshots import Snapshot


def steered_by(steering: Steering, repository: str, number: int) -> Snapshot | None:
    """The issue of that name or, for a linked pull request, the issue whose run it steers."""
    issues = steering.store.issues
    snapshot = issues.load_named(repository, number)
    steered = issues.linked_to(snapshot.key) if snapshot else None
    return issues.load(steered) if steered else snapshot


def chosen_options(options: tuple[str, ...], is_ticked: Callable[[int], object]) -> str:
    return ", ".join(way_to_choose(options, index) for index in range(len(options)) if is_ticked(index))
