"""Work on a result is done once, however many people are given that result."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

T = TypeVar("T")

# By identity, and for as long as the owner lives.
_kept: dict[int, dict[Hashable, Any]] = {}


def kept_with(owner: object, key: Hashable, make: Callable[[], T]) -> T:
    """`owner` must not change, and what is made must not refer to it."""
    if (kept := _kept.get(id(owner))) is None:
        kept = _kept[id(owner)] = {}
        weakref.finalize(owner, _kept.pop, id(owner))
    if key not in kept:
        kept[key] = make()
    made: T = kept[key]
    return made


def json_of(model: BaseModel) -> bytes:
    return kept_with(model, "json", lambda: to_json(model))
