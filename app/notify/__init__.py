"""Reaching people: notices, and the Telegram chat. Heavy libraries are imported only when turned on."""
