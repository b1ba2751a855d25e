"""What people and orchestrators are shown. Nothing here changes anything."""

from app.core.requests.card import URGENCY, Action, Card, Form
from app.core.requests.obstacles import Standing, own_obstacle, standing
from app.core.requests.queue import cards, gates_ahead
from app.core.requests.stops import open_stops

__all__ = [
    "URGENCY",
    "Action",
    "Card",
    "Form",
    "Standing",
    "cards",
    "gates_ahead",
    "open_stops",
    "own_obstacle",
    "standing",
]
