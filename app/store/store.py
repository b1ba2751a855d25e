from app.settings import Settings
from app.store.activity import ActivityLogs
from app.store.chats import Chats
from app.store.connection import Connection
from app.store.directory import Directory
from app.store.intake import Intake
from app.store.issues import Issues
from app.store.listings import Listings
from app.store.missed import MissedDeliveries
from app.store.notices import Notices
from app.store.outbox import Outbox
from app.store.reads import Reads
from app.store.server import ServerState
from app.store.sessions import Sessions
from app.store.tokens import Tokens
from app.store.work import Work


class Store:
    """The store's parts, on one pool of connections. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.connection = connection = Connection(settings.redis_url)
        self.server = ServerState(connection)
        self.issues = Issues(connection, notices=lambda: settings.sends_notices)
        self.intake = Intake(connection)
        self.outbox = Outbox(connection, settings.github_writes_per_minute, settings.github_writes_per_hour)
        self.work = Work(self.issues, self.intake, self.outbox)
        self.directory = Directory(connection, self.server)
        self.reads = Reads(connection, settings)
        self.missed = MissedDeliveries(connection)
        self.notices = Notices(connection)
        self.chats = Chats(connection, settings.telegram_bot_id)
        self.tokens = Tokens(connection)
        self.listings = Listings(connection)
        self.activity = ActivityLogs(connection)
        self.sessions = Sessions(connection)
