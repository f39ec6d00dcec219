"""An even sample."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count`, evenly from the first to the last."""
    if len(items) <= count:
        return items
    return [items[(len(items) - 1) * place // (count - 1)] for place in range(count)]
