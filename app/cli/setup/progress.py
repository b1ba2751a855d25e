"""How far a set-up has come. It is on disk, so that a new process goes on, and the old one's tabs still work."""

import secrets
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from app.cli.errors import Misconfigured
from app.cli.setup.answers import Answers
from app.cli.setup.conversion import forget_answer
from app.private_file import write_privately
from app.settings.files import is_absent, read_text

FILE = "setup.json"


def new_secret() -> str:
    return secrets.token_urlsafe(24)


class Progress(BaseModel):
    """Whether the App has been created is not here: the saved App tells, so the two cannot disagree."""

    answers: Answers
    replaces: str | None = None  # the id of the App that was saved at the start
    # A secret for each door, since GitHub and the browser's history each see some of them.
    state: str = Field(default_factory=new_secret, repr=False)
    cookie: str = Field(default_factory=new_secret, repr=False)
    opened_links: list[str] = Field(default=[], repr=False)
    code: str | None = Field(default=None, repr=False)  # GitHub gives the App's key for it, once
    public: bool = False
    listed: bool = False  # who may steer has been said, which leaves only the installation

    @classmethod
    def load(cls, data_dir: Path) -> Self | None:
        if is_absent(path := data_dir / FILE):
            return None
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError:
            raise Misconfigured(f"{path} is damaged. Run `steersman-server setup --start-over`.") from None

    def save(self, data_dir: Path) -> None:
        write_privately(data_dir / FILE, self.model_dump_json())

    @staticmethod
    def forget(data_dir: Path) -> None:
        (data_dir / FILE).unlink(missing_ok=True)
        forget_answer(data_dir)

    def has_made(self, saved_id: str | None) -> bool:
        return saved_id not in (None, self.replaces)
