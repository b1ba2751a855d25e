from dataclasses import dataclass, field

from app.github.allowance import Allowance
from app.github.client import GitHub
from app.github.permissions import Permissions
from app.notify.telegram.bot import Bot
from app.service.steering import Steering
from app.store.chats import ChatLink, Chats
from app.store.directory import Directory
from app.store.listings import Listings
from app.store.notices import Notices


@dataclass(slots=True, frozen=True, kw_only=True)
class ChatServices:
    """What the Telegram surface works with."""

    steering: Steering
    github: GitHub
    bot: Bot
    chats: Chats
    notices: Notices
    listings: Listings
    directory: Directory
    allowance: Allowance = field(default_factory=Allowance)

    def permissions(self, link: ChatLink) -> Permissions:
        return Permissions(self.steering.settings, self.directory, link, self.allowance)
