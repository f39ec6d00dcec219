"""A token's pools as far as they can be found without logs."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from tick.chains.evm.rpc import erc20
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Found, Pool
from tick.chains.shared_reads import once
from tick.domain.unread import UnreadableError


@dataclass(frozen=True)
class Survey:
    found: Found
    supply: int
    in_vaults: Mapping[str, int]

    def hides_more(self, pools: Sequence[Pool]) -> bool:
        """Whether the vaults hold more of the token outside these pools than the real ones do."""
        seen = sum(pool.tokens for pool in pools if pool.address in self.in_vaults)
        real = sum(pool.tokens for pool in pools if not pool.is_trap)
        # Rounding leaves specks behind in an emptied pool.
        return sum(self.in_vaults.values()) - seen > max(real, self.supply // 10**6)


@once
async def read_survey(context: TokenContext) -> Survey:
    snapshot, token = await context.snapshot(), context.address
    quotes = [quote for quote in context.chain.quote_assets if quote != token]
    vaults = [venue.vault for venue in context.venues if venue.vault]
    launched = [venue.launched(snapshot, token) for venue in context.venues]
    paired = [venue.pools(snapshot, token, quote) for venue in context.venues for quote in quotes]
    found, supply, held = await asyncio.gather(
        together(map(as_found, [*launched, *paired])),
        snapshot.view(token, erc20.TOTAL_SUPPLY),
        asyncio.gather(*(snapshot.view(token, erc20.BALANCE_OF, vault) for vault in vaults)),
    )
    # The vault's stablecoins back other tokens' pools, and hide no market of their own.
    counted = (0 if token in context.chain.quote_assets else amount or 0 for amount in held)
    return Survey(found, supply or 0, dict(zip(vaults, counted, strict=True)))


async def as_found(reading: Awaitable[Sequence[Pool]]) -> Found:
    return Found(await reading)


async def together(readings: Iterable[Awaitable[Found]]) -> Found:
    """One venue's failure leaves the others' pools."""

    async def attempt(reading: Awaitable[Found]) -> Found:
        try:
            return await reading
        except UnreadableError as error:
            return Found(unread=error.unread)

    parts = await asyncio.gather(*map(attempt, readings))
    unread = next((part.unread for part in parts if part.unread), None)
    return Found(distinct(pool for part in parts for pool in part.pools), unread)


def distinct(pools: Iterable[Pool]) -> list[Pool]:
    """The first account of each: a launchpad knows its pool better than a search does."""
    by_id: dict[str, Pool] = {}
    for pool in pools:
        by_id.setdefault(pool.id, pool)
    return list(by_id.values())
