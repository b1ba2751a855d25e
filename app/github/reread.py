"""Reading unfinished runs' threads again, for a time of which GitHub's delivery log knows nothing."""

from app.github.client import GitHub, timestamp
from app.github.comment_events import comment_created
from app.github.deliveries import store_news
from app.github.errors import Refused
from app.github.life_events import closing
from app.github.news import News, Scene
from app.github.payloads import Comment, ThreadNow
from app.service.steering import Steering
from app.store.snapshots import Snapshot

_GONE = (404, 410)


async def reread_unfinished_runs(steering: Steering, github: GitHub, since: float) -> None:
    store = steering.store
    for snapshot in filter(None, map(store.issues.load, store.listings.members("unfinished"))):
        if not (snapshot.repository.removed or snapshot.repository.suspended):
            try:
                await _reread(steering, github, snapshot, since)
            except Refused as refusal:
                # Any other refusal may hide a stop, so the catch-up fails and runs go on waiting.
                if refusal.status not in _GONE:
                    raise


async def _reread(steering: Steering, github: GitHub, snapshot: Snapshot, since: float) -> None:
    state, repository = snapshot.state(), snapshot.repository
    scene = Scene(steering, "reread", repository, snapshot.key.number)
    path = f"/repos/{repository.name}/issues/{scene.number}"
    thread = ThreadNow.model_validate((await github.read(path, installation=repository.installation)).data)
    news = await _comments(github, scene, since)
    if thread.closed_at:
        news.append(closing(scene, int(thread.closed_at.timestamp())))
    elif state.closed_at:
        news.append(closing(scene, int(thread.updated_at.timestamp()), reopened=True))
    store_news(steering, news)
    if state.run and (linked := state.run.pull_request) and linked.repository_id == repository.id:
        store_news(
            steering, await _comments(github, Scene(steering, "reread", repository, linked.number), since)
        )


async def _comments(github: GitHub, scene: Scene, since: float) -> list[News]:
    query = f"per_page=100&since={timestamp(since)}"
    path = f"/repos/{scene.repository.name}/issues/{scene.number}/comments?{query}"
    found = []
    async for page in github.pages(path, installation=scene.repository.installation):
        for comment in map(Comment.model_validate, page.data):
            if comment.created_at.timestamp() < since:
                continue
            # The listing does not say who edited a comment, so an edited one never acts.
            edited = comment.updated_at != comment.created_at
            if news := comment_created(scene, "comment", comment, edited=edited):
                found.append(news)
    return found
