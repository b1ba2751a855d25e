"""Reading the files that hold settings, and where they live."""

import hashlib
import io
import os
import re
from pathlib import Path
from urllib.parse import quote

from dotenv.parser import parse_stream

from app.settings.errors import SettingsError

SAVED_APP = "app.env"
LARGEST_FILE = 1_000_000
LONGEST_SOCKET_PATH = 103  # macOS; Linux allows 107
# One of our variables behind another syntax's prefix, such as `$env:` or `Environment=`, or on the end of the
# line before it, as `echo >>` leaves it when that line has no line break.
_HIDDEN = re.compile(
    r"""(?:\$env:|Environment=["']?|[^#=]+=[^#"'\n]*?|(?:[^#]*\s)?#.*[a-z0-9.])(?P<name>STEERSMAN_[A-Z_]+)="""
)


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}. Check its path and owner.") from None
    if "\0" in text:  # as UTF-16 has, and a file that a power cut has damaged
        raise SettingsError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    if len(text) > LARGEST_FILE:
        raise SettingsError(f"{path} is over 1 MB, too large for settings. Check that it is the right file.")
    return text


def is_absent(path: Path) -> bool:
    """A file that we may not look at is not absent: reading it says what is wrong."""
    try:
        return path.is_dir() or not path.exists()  # a virtual environment is often called .env
    except OSError:
        return False


def content_of(path: Path) -> str:
    """For comparing: the file's text, nothing if it is absent, or why it cannot be read."""
    try:
        return "" if is_absent(path) else read_text(path)
    except SettingsError as error:
        return str(error)


def read_variables(path: Path) -> dict[str, str]:
    """A `.env` file, if there is one. `dotenv_values` would skip a broken line, perhaps the kill switch."""
    if is_absent(path):
        return {}
    variables = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        text = binding.original.string
        if text.lstrip().startswith("```"):
            problem = "is a Markdown code fence. Remove it"
        elif binding.error or (binding.key and binding.value is None):
            problem = "is not NAME=value. Put a value of several lines in double quotes"
        elif hidden := _HIDDEN.match(text.strip()):
            problem = f"has {hidden['name']} where it is not read. Start a line with it"
        else:
            if binding.key and binding.value is not None:
                variables[binding.key] = binding.value
            continue
        line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
        raise SettingsError(f"{path}, line {line}, {problem}.")
    return variables


def store_socket(data_dir: Path) -> Path:
    socket = data_dir.resolve() / "store" / "store.sock"
    if len(bytes(socket)) <= LONGEST_SOCKET_PATH:
        return socket
    # Not TMPDIR: every process must arrive at the same path, whatever its environment.
    folder = Path("/tmp", f"steersman-{os.getuid()}-{hashlib.sha256(bytes(socket)).hexdigest()[:16]}")
    if os.path.lexists(folder) and folder.lstat().st_uid != os.getuid():
        raise SettingsError(f"{folder} belongs to another user. Choose a shorter STEERSMAN_DATA_DIR.")
    return folder / socket.name


def store_url(data_dir: Path) -> str:
    return f"unix://{quote(str(store_socket(data_dir)))}"
