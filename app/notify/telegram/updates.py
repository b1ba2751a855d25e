"""The parts of Telegram's updates that we read."""

from pydantic import BaseModel, Field


class ChatUser(BaseModel):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""

    @property
    def name(self) -> str:
        """Anyone can take any first name, so it comes with something that is unique."""
        unique = f"@{self.username}" if self.username else f"number {self.id}"
        return " ".join(f"{self.first_name} {self.last_name} ({unique})".split())


class Chat(BaseModel):
    id: int
    type: str


class Entity(BaseModel):
    type: str
    offset: int
    length: int = 0
    url: str | None = None


class Reference(BaseModel):
    message_id: int | None = None


class Message(BaseModel):
    message_id: int
    date: int
    sender: ChatUser = Field(alias="from")
    chat: Chat
    text: str = ""
    entities: list[Entity] = []
    reply_to_message: Reference | None = None
    forward_origin: object = None
    via_bot: object = None

    @property
    def is_someone_elses(self) -> bool:
        return self.forward_origin is not None or self.via_bot is not None

    @property
    def opens_with_a_quotation(self) -> bool:
        kinds = ("code", "pre", "blockquote", "expandable_blockquote", "strikethrough")
        return any(entity.offset == 0 and entity.type in kinds for entity in self.entities)


class Query(BaseModel):
    """The press of a button."""

    id: str
    sender: ChatUser = Field(alias="from")
    data: str = ""
    message: Reference | None = None


class Member(BaseModel):
    status: str


class MemberChange(BaseModel):
    """In a private chat, the person has blocked or unblocked the bot."""

    sender: ChatUser = Field(alias="from")
    chat: Chat
    new_chat_member: Member

    @property
    def blocks(self) -> bool:
        return self.new_chat_member.status == "kicked"


class Update(BaseModel):
    update_id: int
    message: Message | None = None
    edited_message: Message | None = None
    callback_query: Query | None = None
    my_chat_member: MemberChange | None = None

    @property
    def sender(self) -> ChatUser | None:
        """Who to authorise and to answer. None for what is said in a group, which is never answered."""
        if self.callback_query:
            return self.callback_query.sender
        event = self.message or self.edited_message or self.my_chat_member
        return event.sender if event and event.chat.type == "private" and not event.sender.is_bot else None

    @property
    def person(self) -> int | None:
        return self.sender.id if self.sender else None
