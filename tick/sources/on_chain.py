"""Clients of which there is one for each chain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from tick.config.chain import Chain
from tick.sources.hub import Sources

T = TypeVar("T")


@dataclass(frozen=True)
class OnChain(Generic[T]):
    """`sources.client(OnChain(Class, chain.name))`."""

    kind: Callable[[Chain, Sources], T]
    chain: str

    def __call__(self, sources: Sources) -> T:
        return self.kind(sources.settings.chains[self.chain], sources)
