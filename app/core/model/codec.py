"""Stored values as JSON."""

from functools import lru_cache
from typing import Any, TypeVar

from msgspec import Struct, json
from pydantic import BaseModel

T = TypeVar("T")


class Stored(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """An unknown field is an error, so that an older process never drops what a newer one wrote."""


class Frozen(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The same, for a value that never changes."""


def _dump_model(model: object) -> object:
    if not isinstance(model, BaseModel):
        raise NotImplementedError
    return model.model_dump(mode="json")


@lru_cache(maxsize=256)
def _checked_once(kind: type[BaseModel], encoded: bytes) -> BaseModel:
    """Declarations are frozen, and most runs share a few."""
    return kind.model_validate_json(encoded)


def _load_model(kind: type[BaseModel], fields: Any) -> BaseModel:
    return _checked_once(kind, json.encode(fields))


to_json = json.Encoder(enc_hook=_dump_model).encode


def decoder(kind: type[T]) -> json.Decoder[T]:
    return json.Decoder(kind, dec_hook=_load_model)
