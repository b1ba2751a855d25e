"""A backup on disk: gzipped JSON lines, a header and then one key a line. Gzip's checksum guards the whole."""

import gzip
import json
import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from app.private_file import replacing
from app.store import keys
from app.store.scripts import FORMAT

FILE_FORMAT = 1
_MARK = "steersman_backup"
_LONGEST_HEADER = 1000

Kind = Literal["string", "hash", "list", "set", "zset"]


class BadBackup(Exception):
    """One line for the operator, with the fix."""


class Record(NamedTuple):
    key: str
    kind: Kind
    # Unix milliseconds, or -1 for never.
    expires_at: int
    # As Redis lists them: a hash's fields and a sorted set's members alternate with their values.
    items: list[str]

    def as_dict(self) -> dict[str, str]:
        return dict(zip(self.items[::2], self.items[1::2], strict=True))


@dataclass(slots=True, frozen=True)
class Backup:
    taken_at: float
    records: dict[str, Record]

    @property
    def issues(self) -> int:
        return sum(key.startswith(keys.ISSUE) for key in self.records)

    def hash(self, key: str) -> dict[str, str]:
        return self.records[key].as_dict() if key in self.records else {}


def write_backup(backup: Backup, path: Path) -> None:

    header = {_MARK: FILE_FORMAT, "taken_at": backup.taken_at, "keys": len(backup.records)}
    with replacing(path) as file, gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as zipped:
        for line in (header, *sorted(backup.records.values())):
            zipped.write(f"{json.dumps(line)}\n".encode())


def read_backup(path: Path) -> Backup:
    """Reads and checks all of it, so that a restore never stops halfway."""
    problem = "is not a Steersman backup. Give a file that `steersman-server backup` wrote, as it wrote it."
    try:
        with gzip.open(path) as file:
            header = json.loads(file.readline(_LONGEST_HEADER))
            _require_readable(path, header[_MARK], FILE_FORMAT)
            problem = "is cut short or damaged. Copy it again, or use an earlier backup."
            records = [_checked(Record(*json.loads(line))) for line in file]
        backup = Backup(float(header["taken_at"]), {record.key: record for record in records})
        if len(backup.records) != header["keys"]:
            raise ValueError
        _require_readable(path, int(backup.hash(keys.META)["format"]), FORMAT)
    except (EOFError, zlib.error):
        raise BadBackup(f"{path} is cut short or damaged. Copy it again, or use an earlier backup.") from None
    except (gzip.BadGzipFile, ValueError, TypeError, KeyError, RecursionError):
        raise BadBackup(f"{path} {problem}") from None
    return backup


def _require_readable(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise BadBackup(f"{path} was written by a newer Steersman. Upgrade this one first.")


def _checked(record: Record) -> Record:
    key, kind, expires_at, items = record
    well_formed = (
        isinstance(items, list)
        and all(isinstance(text, str) for text in (key, *items))
        and key.startswith(keys.PREFIX)
        and kind in get_args(Kind)
        and type(expires_at) is int
        and (len(items) == 1 if kind == "string" else bool(items))
        and not (kind in ("hash", "zset") and len(items) % 2)
        and not (kind == "zset" and any(math.isnan(float(score)) for score in items[1::2]))
    )
    if not well_formed:
        raise ValueError
    return record
