"""Telling a full disk from other faults. The supervisor uses it, so it imports only the standard library."""

import errno
import os
from pathlib import Path

_PROBE_BYTES = 1024 * 1024


def full_disk(folder: Path) -> str | None:
    """What to tell the operator, if the disk is full. It tries a write, since free space does not show a quota."""
    try:
        probe = next(each for each in (folder, *folder.parents) if each.exists()) / f".probe-{os.getpid()}"
        try:
            probe.write_bytes(os.urandom(_PROBE_BYTES))  # random, as some file systems compress
        finally:
            probe.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"The disk that holds {folder} is full ({error.strerror}). Free some space on it."
    return None
