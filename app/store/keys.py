"""Every key. A name that ends in a colon is followed by an id. Lua scripts write them as `K.NAME`."""

PREFIX = "steersman:"

META = f"{PREFIX}meta"  # hash: format version, hold, catch-up progress, what is known of the App
MIGRATED = f"{PREFIX}migrated"  # set: keys that the migration under way has rewritten
WORKERS = f"{PREFIX}workers"  # sorted set: worker -> last heartbeat
LOCK = f"{PREFIX}lock:"  # string that expires: the worker that has a duty
CHANGES = f"{PREFIX}changes"  # channel: space-separated topics that a waiting request may care about

ISSUE = f"{PREFIX}issue:"  # hash: version, state, status comment, latest activity, the state's long texts
EVENTS = f"{PREFIX}events:"  # list: the audit trail
INTAKE = f"{PREFIX}inbox:"  # list: acknowledged inputs that no worker has applied yet
SET_ASIDE = f"{PREFIX}set-aside:"  # list: inputs that could not be applied
SEEN = f"{PREFIX}seen:"  # sorted set: inputs already taken, so that a repeat changes nothing
LAST_STEPS = f"{PREFIX}last-steps"  # hash: expired issue -> its last step number
MOVED = f"{PREFIX}transferred"  # hash: transferred issue -> where it went
LINKS = f"{PREFIX}links"  # hash: pull request -> the issue whose run it steers
QUESTIONS = f"{PREFIX}questions"  # hash: question id -> issue

# Hash, by issue: step -> bytes ever posted, and the last post's key. String, by issue and step: the log's end.
ACTIVITY = f"{PREFIX}activity:"
ACTIVITY_AGES = f"{ACTIVITY}ages"  # sorted set: issue and step -> its last post
ACTIVITY_BYTES = f"{ACTIVITY}bytes"  # counter: the size of all logs

DUE = f"{PREFIX}issues-due"  # sorted set: issue -> when a worker should look at it
BACKLOG = f"{PREFIX}backlog"  # sorted set: issue with unread inputs -> since when
TROUBLED = f"{PREFIX}troubled"  # set: issues with something set aside
QUEUE = f"{PREFIX}queue"  # sorted set: issues that wait on someone, or have a gate ahead
FEED = f"{PREFIX}feed"  # sorted set: issue that can move -> its place in the feed
UNFINISHED = f"{PREFIX}unfinished"  # sorted set: issue with something left to do -> since when
RUNS = f"{PREFIX}runs"  # sorted set: issue with a run, a start or a stop -> its last change
WAKE = f"{PREFIX}wake:"  # list of at most one token, on which an idle job blocks

OUTBOX = f"{PREFIX}outbox"  # hash: id -> effect
TRIES = f"{PREFIX}outbox-tries"  # hash: id -> attempts
REPLACED = f"{PREFIX}outbox-replaced"  # set: ids that got a newer effect while being sent
ORPHANED = f"{PREFIX}outbox-orphaned"  # set: ids whose sender died
LANES = f"{PREFIX}lanes-due"  # sorted set: installation -> when it may next send
LANE = f"{PREFIX}lane:"  # per installation: sorted sets for each priority, `flying` and `writes`; `blocked`, `narrow`
REPLAYED = f"{PREFIX}replayed"  # string that expires: comments from then on may have had their replies
LATENCY = f"{PREFIX}latency"  # hash: histogram of seconds from delivery to first reaction

NOTICES_DUE = f"{PREFIX}notices-due"  # sorted set: issue whose queue items may have changed -> when to look
NOTICED = f"{PREFIX}noticed:"  # hash: the notices sent about an issue; goes when the issue expires
SETBACKS = f"{PREFIX}setbacks"  # hash: destination of notices -> why it fails, and when to try again
BOT_NAMES = f"{PREFIX}bot-names"  # hash: Telegram bot id -> its user name
CHATS = f"{PREFIX}chats"  # hash: login -> GitHub account id and Telegram account id
CHAT_PROFILES = f"{PREFIX}chat-profiles"  # hash: linked chat -> the bot that it last wrote to, and its name
FAREWELLS = f"{PREFIX}farewells"  # hash: chat that is yet to hear that its link ended -> how, and the login
LINK_CODE = f"{PREFIX}link-code:"  # string that expires, by a code's SHA-256: login and GitHub account id
NEWEST_CODE = f"{LINK_CODE}of:"  # string that expires, by login: the SHA-256 of the one code that works
UPDATES = f"{PREFIX}updates"  # list: Telegram's updates that are stored and not yet answered
UPDATE_SEEN = f"{PREFIX}update-seen:"  # string that expires, so that a repeated update is stored once
MEMO = f"{PREFIX}memo:"  # string that expires: what a reply to a message, or a confirmation, would do

REPOSITORY = (
    f"{PREFIX}repository:"  # hash: names, installation, private, removed, how far it is read, `/pause all`
)
UNREAD_PAUSES = f"{PREFIX}unread-pauses:"  # set, by repository: issues that may have an unread `/pause all`
NAMES = f"{PREFIX}names"  # hash: lower-case full name, current or former -> repository id
SUSPENDED = f"{PREFIX}suspended"  # hash: installation -> since when
UNINSTALLED = f"{PREFIX}uninstalled"  # hash: installation -> since when
PEOPLE = f"{PREFIX}people"  # hash: login -> the account id first seen with it
TEAMS = (
    f"{PREFIX}teams"  # hash: team -> its members, as last read; organisation -> when one of its teams changed
)
RATE = f"{PREFIX}rate:"  # counter, per person and minute
TOKENS = f"{PREFIX}tokens"  # hash: SHA-256 of a token -> what it may do

WATCHED = f"{PREFIX}watched"  # hash: repository -> how many of its issues are unfinished
READS = f"{PREFIX}reads"  # sorted set: watched repository, or issue whose read is owed -> when to read it
READ_LEASES = f"{LOCK}reads"  # sorted set: read that a worker has -> until when
OWED = f"{PREFIX}reads-owed"  # hash: issue that waits to be read -> from when its comments are wanted
READ_FAILURES = f"{PREFIX}read-failures"  # hash: repository or issue -> failures in a row, and the last
MISSED = f"{PREFIX}missed"  # sorted set: deliveries to fetch from GitHub's log, in order
RECOVERED = f"{PREFIX}recovered"  # sorted set: delivery GUID that needs no queueing again -> when delivered

SESSION = f"{PREFIX}session:"  # string that expires: who is signed in, by a hash of the cookie
SESSION_ACCESS = f"{PREFIX}session-access:"  # string that expires: what GitHub lately said the person may see
SESSION_MESSAGE = f"{PREFIX}session-message:"  # string that expires: what to say on the next page
SESSION_KEPT = f"{SESSION_MESSAGE}kept:"  # string that expires, sealed: what a form left for its page to show
