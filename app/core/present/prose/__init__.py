"""An agent's Markdown, drawn for each surface from one parse, and set apart as the agent's."""

from app.core.present.prose.excerpts import Excerpt, changes_in_words
from app.core.present.prose.github import changes_to_github, to_github
from app.core.present.prose.html import changes_to_html, to_html
from app.core.present.prose.telegram import (
    changes_to_telegram,
    telegram_html,
    telegram_length,
    telegram_words,
    to_telegram,
)

__all__ = [
    "Excerpt",
    "changes_in_words",
    "changes_to_github",
    "changes_to_html",
    "changes_to_telegram",
    "telegram_html",
    "telegram_length",
    "telegram_words",
    "to_github",
    "to_html",
    "to_telegram",
]
