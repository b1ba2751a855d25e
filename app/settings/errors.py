from collections.abc import Iterable
from difflib import get_close_matches


class SettingsError(Exception):
    """One line that names the setting, the cause and the fix, and shows no secret."""


class NoAppYet(SettingsError):
    def __init__(self, data_dir: str) -> None:
        super().__init__(
            f"There is no GitHub App yet in {data_dir}. Run `steersman-server setup`, or set STEERSMAN_APP_ID, "
            "STEERSMAN_PRIVATE_KEY_PATH and STEERSMAN_WEBHOOK_SECRET. "
            "If you have one, run this as the server's user, with its STEERSMAN_DATA_DIR."
        )


def closest(typed: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(typed, list(known), n=1, cutoff=0.65)), None)
