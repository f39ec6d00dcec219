"""Where a token trades, and what the assets that it trades against are worth."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from tick.chains.evm import erc20
from tick.chains.evm.look import Look
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import Pool, Venue
from tick.chains.shared_reads import once
from tick.domain.unread import Unread, UnreadableError

NATIVE_DECIMALS = 18
# Anyone can set the price of a pool that holds less.
_LEAST_PRICING_DEPTH_USD = 100


@dataclass(frozen=True)
class Market:
    pools: Sequence[Pool]
    """The token's pools, emptied ones too, without those that have a trap's fee. The quote
    asset is the native coin, a stablecoin or an official stock token."""
    coin_pools: Sequence[Pool]
    """The native coin's pools against the other quote assets."""
    unit_usd: Mapping[str, Fraction]
    """Dollars for one raw unit of each quote asset. The native coin may have no price."""
    unread: Unread | None = None
    """Set where a better pool may exist on a venue that could not be read."""

    def usd(self, asset: str, amount: int) -> Decimal | None:
        if asset not in self.unit_usd:
            return None
        value = amount * self.unit_usd[asset]
        return Decimal(value.numerator) / value.denominator


@once
async def read_market(look: Look) -> Market:
    snapshot = await look.snapshot()
    coin, stablecoins = look.chain.wrapped_native, look.chain.stablecoins
    pools, coin_pools, units = await asyncio.gather(
        find_pools(snapshot, look.venues, ((look.address, q) for q in look.chain.quote_assets)),
        find_pools(snapshot, look.venues, ((coin, stable) for stable in stablecoins if coin)),
        asyncio.gather(*(_unit_usd(snapshot, stable) for stable in stablecoins)),
    )
    unit_usd = dict(zip(stablecoins, units, strict=True))
    deepest = max(coin_pools, key=lambda pool: pool.depth * unit_usd[pool.quote], default=None)
    if deepest and deepest.depth * unit_usd[deepest.quote] >= _LEAST_PRICING_DEPTH_USD:
        unit_usd[deepest.token] = deepest.price * unit_usd[deepest.quote]
    return Market(pools, coin_pools, unit_usd)


async def find_pools(
    snapshot: Snapshot, venues: Sequence[Venue], pairs: Iterable[tuple[str, str]]
) -> list[Pool]:
    """Every venue's pools for each pair of a token and a quote asset."""
    found = await asyncio.gather(
        *(
            venue.pools(snapshot, token, quote)
            for token, quote in pairs
            if token != quote
            for venue in venues
        )
    )
    return [pool for pools in found for pool in pools]


async def _unit_usd(snapshot: Snapshot, stablecoin: str) -> Fraction:
    decimals = await snapshot.view(stablecoin, erc20.DECIMALS)
    if decimals is None:
        raise UnreadableError(
            "a configured stablecoin does not answer as a token",
            "The operator should check the chain's stablecoins.",
        )
    return Fraction(1, 10**decimals)
