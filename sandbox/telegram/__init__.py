"""A stand-in for Telegram's Bot API, with the failures that matter: 409, 429, blocked bots, unconfirmed updates."""

from sandbox.telegram.messages import Message
from sandbox.telegram.server import serving
from sandbox.telegram.world import Telegram

__all__ = ["Message", "Telegram", "serving"]
