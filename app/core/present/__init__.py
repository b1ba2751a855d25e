"""What people and orchestrators are shown. Nothing here changes anything."""

from app.core.requests.card import Action, Card, Form, Urgency
from app.core.requests.obstacles import Standing, own_obstacle, standing
from app.core.requests.queue import cards, cards_of_the_issue, gates_ahead
from app.core.requests.stops import open_stops

__all__ = [
    "Action",
    "Card",
    "Form",
    "Standing",
    "Urgency",
    "cards",
    "cards_of_the_issue",
    "gates_ahead",
    "open_stops",
    "own_obstacle",
    "standing",
]
