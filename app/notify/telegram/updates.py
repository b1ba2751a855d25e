"""The parts of Telegram's updates that we read."""

from pydantic import BaseModel, Field


class ChatUser(BaseModel):
    id: int
    is_bot: bool = False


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


class Update(BaseModel):
    update_id: int
    message: Message | None = None
    edited_message: Message | None = None
    callback_query: Query | None = None

    @property
    def person(self) -> int | None:
        """Who to authorise and to answer. None for what is said in a group, which is never answered."""
        if self.callback_query:
            return self.callback_query.sender.id
        message = self.message or self.edited_message
        if message and message.chat.type == "private" and not message.sender.is_bot:
            return message.sender.id
        return None
