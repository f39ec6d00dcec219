"""The positions of a pool of concentrated liquidity, weighed by what they give sellers."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from tick.chains.evm.abi import Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.provision import MOST_PROVIDERS, Holding, Provision
from tick.chains.evm.venues.ticks import Spot
from tick.chains.evm.venues.venue import Pool
from tick.domain.unread import Unread

_OWNER_OF = Function("ownerOf(uint256)", "address")


@dataclass(frozen=True)
class Span:
    """Liquidity that one address has between two ticks, as the pool records it."""

    owner: str
    lower: int
    upper: int
    salt: bytes = b""


@dataclass(frozen=True, kw_only=True)
class RangedPool(Pool):
    spot: Spot
    token_first: bool
    position_manager: str
    quoter: str

    def size(self, span: Span, liquidity: int) -> int:
        """A locked position that holds only tokens must not outweigh the one with the money."""
        amounts = self.spot.amounts(liquidity, span.lower, span.upper)
        tokens, quote = amounts if self.token_first else amounts[::-1]
        return quote if self.backing else tokens

    async def weigh(
        self,
        liquidity: Mapping[Span, int],
        unread: Unread | None,
        holdings_of: Callable[[Span], Awaitable[Sequence[Holding]]],
    ) -> Provision:
        """`liquidity` is summed from logs, which may be partial, so it only ranks the spans."""
        sizes = {span: self.size(span, net) for span, net in liquidity.items() if net > 0}
        largest = sorted(filter(sizes.get, sizes), key=lambda span: -sizes[span])[:MOST_PROVIDERS]
        found = await asyncio.gather(*map(holdings_of, largest))
        holdings = [holding for each in found for holding in each if holding.size]
        whole = (self.backing or self.tokens) if unread else sum(sizes.values())
        return Provision(holdings, max(whole, sum(each.size for each in holdings)), unread)

    async def owner_of(self, snapshot: Snapshot, nft: int) -> str | None:
        """None for the NFT of a closed position."""
        owner: str | None = await snapshot.view(self.position_manager, _OWNER_OF, nft, bundled=True)
        return owner
