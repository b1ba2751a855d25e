"""A state's long texts, kept in fields of their own, so that a commit writes only those that are new.

Any long value anywhere in the state is treated so, with nothing to declare. Its place is taken by its digest
between two NUL bytes, which JSON never holds. The fields are in the issue's hash, and go wherever that goes.
"""

from collections.abc import Mapping
from hashlib import sha256

Texts = Mapping[bytes, bytes]

_MARK = b"\0"
# Where a field or an item of a list begins. Inside a JSON string, a quote would be escaped.
_BOUNDARY = b',"'
_LONG = 256
_LONGEST_KEPT_WHOLE = 4096
_CACHE_BYTES = 32 * 2**20


def split(stored: bytes) -> tuple[bytes, Texts]:
    """The outline of a state, and its long texts by their digests."""
    if len(stored) <= _LONGEST_KEPT_WHOLE:
        return stored, {}
    pieces, texts = stored.split(_BOUNDARY), {}
    for place, piece in enumerate(pieces):
        if len(piece) >= _LONG:
            digest = sha256(piece).hexdigest()[:32].encode()
            texts[digest], pieces[place] = piece, _MARK + digest + _MARK
    return _BOUNDARY.join(pieces), texts


def digests(outline: bytes) -> list[bytes]:
    return outline.split(_MARK)[1::2]


def join(outline: bytes, texts: Texts) -> bytes:
    pieces = outline.split(_MARK)
    # A lost text leaves its mark, so that this one state fails to decode.
    pieces[1::2] = [texts.get(digest, _MARK) for digest in pieces[1::2]]
    return b"".join(pieces)


def changed_fields(stored: bytes, former_outline: bytes) -> tuple[dict[str, str], list[str]]:
    """What to write to an issue's hash and what to delete from it, so that it holds this state."""
    outline, texts = split(stored)
    if not texts and _MARK not in former_outline:
        return {"state": outline.decode()}, []
    former = set(digests(former_outline))
    written = {digest.decode(): text.decode() for digest, text in texts.items() if digest not in former}
    return {"state": outline.decode(), **written}, [digest.decode() for digest in former.difference(texts)]


class TextCache:
    """Texts that this process has read. A digest names one text for ever, so none goes stale."""

    def __init__(self) -> None:
        self.texts: dict[bytes, bytes] = {}
        self._size = 0

    def keep(self, texts: Texts) -> None:
        if self._size > _CACHE_BYTES:
            self.texts, self._size = {}, 0
        self._size += sum(len(text) for digest, text in texts.items() if digest not in self.texts)
        self.texts.update(texts)
