"""Finds a mint's pools.

The cheapest ways come first: derived addresses, then the owners of the mint's token accounts, and
last a scan of each venue's program.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from async_lru import alru_cache

from tick.chains.shared_reads import once
from tick.chains.solana.addresses import WRAPPED_SOL, key_bytes
from tick.chains.solana.holder_accounts import (
    TokenAccounts,
    all_accounts,
    largest_accounts,
    largest_owner_accounts,
    listed_accounts,
)
from tick.chains.solana.owners import kind_from_address, read_owner_accounts
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.token_context import SLOW_READ_SECONDS, TokenContext, attempt
from tick.chains.solana.venues import meteora_damm_v1, pumpswap, raydium_v4
from tick.chains.solana.venues.catalog import (
    BY_AUTHORITY,
    DECODED_VENUES,
    LARGEST_POOL_BYTES,
    DecodedPools,
    read_pools,
)
from tick.chains.solana.venues.venue import Venue
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources

_VAULT_FIELDS = ("first_vault", "second_vault")

VENUE_NAMES = tuple(venue.name for venue in DECODED_VENUES)

_ReadOwners = Callable[[TokenContext, list[str]], Awaitable[dict[str, AccountInfo]]]
_MAX_VAULTS = 4
_MAX_SCANNED = 30
_MAX_OWNERS = 100
# A pool counts as a market above 1/1000 of the supply. Less may be anyone's dust.
_MARKET_SUPPLY_DIVISOR = 1000
_TOO_MANY = Unread("it has more pools than Tick reads", "Check it elsewhere before you trade.")
_TOO_FEW_SCANS = Unread(
    "the RPC node allows too few scans to search every venue",
    "Check it elsewhere before you trade.",
)
_METHOD = (
    "Pools were decoded from their accounts, found at derived addresses and behind the largest "
    f"holders, so small ones may be missed. {meteora_damm_v1.VENUE.name} is not read."
)
_SCANNED = "No market was found that way, so the venues' programs were scanned too."


@once
async def derived_pools(context: TokenContext) -> DecodedPools:
    """Read the pools at the addresses that can be derived from the mint and a usual quote asset."""
    quotes = [
        mint for mint in (WRAPPED_SOL, *context.chain.stablecoins[:1]) if mint != context.address
    ]
    pairs = [(context.address, quote) for quote in quotes]
    addresses = [key for venue in DECODED_VENUES for pair in pairs for key in venue.derived(*pair)]
    accounts = (await context.rpc.accounts(addresses)).found
    found, graduate = await asyncio.gather(
        read_pools(context.rpc, await context.target(), accounts),
        _pools_at(
            context,
            [key for key in pumpswap.graduate(context.address, accounts) if key not in addresses],
        ),
    )
    return found + graduate


@once
async def find_pools(context: TokenContext) -> DecodedPools:
    found: DecodedPools
    found, top = await asyncio.gather(derived_pools(context), attempt(largest_accounts(context)))
    context.notes.add(_METHOD)
    if not isinstance(top, Unread):
        found = await _add_pools_holding(context, top.accounts, _owners_of_largest, found)
        if top.complete:
            return found
    # A scan for a quote asset would return most pools on the chain.
    if await _has_market(context, found) or context.address in context.chain.quote_assets:
        return found + DecodedPools(unread=top) if isinstance(top, Unread) else found
    if not isinstance(top, Unread):
        # Every pool has a token account, and listing those is far cheaper than the scans.
        everyone = await attempt(all_accounts(context), SLOW_READ_SECONDS)
        seen = everyone if isinstance(everyone, dict) else await listed_accounts(context)
        small = {key: each for key, each in seen.items() if key not in top.accounts}
        found = await _add_pools_holding(context, small, _owners_of_small, found)
        if seen is everyone or await _has_market(context, found):
            return found
    scanned = await _scan(context, found)
    if scanned.unread and isinstance(top, Unread):
        scanned = replace(scanned, unread=top)
    return found + scanned


async def _has_market(context: TokenContext, found: DecodedPools) -> bool:
    least = (await context.mint()).supply // _MARKET_SUPPLY_DIVISOR
    return any(
        pool.is_curve or (pool.quote.reserve and pool.token.reserve > least) for pool in found.pools
    )


async def _pools_at(context: TokenContext, addresses: Sequence[str]) -> DecodedPools:
    if not addresses:
        return DecodedPools()
    accounts = await context.rpc.accounts(addresses)
    return await read_pools(context.rpc, await context.target(), accounts.found)


async def _add_pools_holding(
    context: TokenContext, held: TokenAccounts, read: _ReadOwners, known: DecodedPools
) -> DecodedPools:
    """Add the pools that hold these token accounts to those already known."""
    more = await asyncio.gather(
        attempt(_pools_among_owners(context, held, read, known)),
        attempt(_pools_of_vaults(context, held, known)),
    )
    return sum((DecodedPools(unread=it) if isinstance(it, Unread) else it for it in more), known)


async def _pools_among_owners(
    context: TokenContext, held: TokenAccounts, read: _ReadOwners, known: DecodedPools
) -> DecodedPools:
    by_size = sorted(held.values(), key=lambda holding: -holding.amount)
    owners = dict.fromkeys(each.owner for each in by_size if each.owner not in known.addresses)
    if not (unclassified := [owner for owner in owners if kind_from_address(owner) is None]):
        return DecodedPools()
    accounts = await read(context, unclassified[:_MAX_OWNERS])
    found = await read_pools(context.rpc, await context.target(), accounts)
    return found + DecodedPools(unread=_TOO_MANY if unclassified[_MAX_OWNERS:] else None)


async def _owners_of_largest(context: TokenContext, owners: list[str]) -> dict[str, AccountInfo]:
    """Reuse the read of the largest holders' accounts, which the holder list needs too."""
    accounts = await largest_owner_accounts(context)
    return {owner: accounts[owner] for owner in owners if owner in accounts}


async def _owners_of_small(context: TokenContext, owners: list[str]) -> dict[str, AccountInfo]:
    return await read_owner_accounts(context.rpc, owners)


async def _pools_of_vaults(
    context: TokenContext, held: TokenAccounts, known: DecodedPools
) -> DecodedPools:
    vaults = [
        (address, holding.owner)
        for address, holding in held.items()
        if holding.owner in BY_AUTHORITY and address not in known.addresses
    ]
    pool_of = context.sources.client(VaultResolver).pool_of
    traced = await asyncio.gather(
        *(attempt(pool_of(*vault), SLOW_READ_SECONDS) for vault in vaults[:_MAX_VAULTS])
    )
    gaps = [each for each in traced if isinstance(each, Unread)]
    gaps += [_TOO_MANY] * (len(vaults) > _MAX_VAULTS)
    found = await _pools_at(context, [each for each in traced if isinstance(each, str)])
    return found + DecodedPools(unread=next(iter(gaps), None))


async def _scan(context: TokenContext, known: DecodedPools) -> DecodedPools:
    context.notes.add(_SCANNED)
    # Raydium v4 goes first: its pool addresses cannot be derived, and a slow plan may not get
    # through all the venues.
    venues = sorted(DECODED_VENUES, key=lambda venue: venue is not raydium_v4.VENUE)
    mint = key_bytes(context.address)
    wanted = [(v.program, at) for v in venues for at in v.offsets("first_mint", "second_mint")]
    # A scan that is sent in the last second would not be answered in time.
    started = wanted[: int(min(len(wanted), context.rpc.scans_within(SLOW_READ_SECONDS - 1)))]
    replies = await asyncio.gather(
        *(
            attempt(context.rpc.scan(program, {at: mint}), SLOW_READ_SECONDS)
            for program, at in started
        )
    )
    accounts: dict[str, AccountInfo] = {}
    gap = _TOO_FEW_SCANS if len(started) < len(wanted) else None
    for reply in replies:
        if isinstance(reply, Unread):
            gap = gap or reply
        else:
            gap = gap or reply.unread
            accounts |= {k: each for k, each in reply.found.items() if k not in known.addresses}
    kept = dict(list(accounts.items())[:_MAX_SCANNED])
    found = await read_pools(context.rpc, await context.target(), kept)
    return found + DecodedPools(unread=_TOO_MANY if len(kept) < len(accounts) else gap)


class VaultResolver:
    """Finds the pool of a vault, on venues where one authority owns the vaults of all pools."""

    def __init__(self, sources: Sources) -> None:
        self._rpc = sources.client(SolanaRpc)
        # A vault never changes pools.
        self.pool_of = alru_cache(maxsize=4096)(self._pool_of)

    async def _pool_of(self, vault: str, authority: str) -> str:
        """Look in the vault's latest transaction first, and scan the program only if that fails.

        A trade names both the vault and its pool, and costs a third of a scan to read.
        """
        venue = BY_AUTHORITY[authority]
        candidates = await attempt(self._accounts_used_with(vault))
        if not isinstance(candidates, Unread) and (
            pool := _pool_with_vault(venue, vault, candidates)
        ):
            return pool
        for offset in venue.offsets(*_VAULT_FIELDS):
            scanned = await self._rpc.scan(venue.program, {offset: key_bytes(vault)})
            if pool := _pool_with_vault(venue, vault, scanned.found):
                return pool
        raise UnreadableError(
            "a venue holds some of the token in a pool that could not be found",
            "Check it elsewhere before you trade.",
        )

    async def _accounts_used_with(self, vault: str) -> dict[str, AccountInfo]:
        """Read the accounts that the vault's latest transaction names."""
        keys = [key for it in await self._rpc.latest_transactions(vault, 1) for key in it.keys]
        return (await self._rpc.accounts(keys, head=LARGEST_POOL_BYTES)).found if keys else {}


def _pool_with_vault(venue: Venue, vault: str, accounts: dict[str, AccountInfo]) -> str | None:
    for address, account in accounts.items():
        if venue.has_pool(account) and vault in map(
            venue.layout.parse(account.data).get, _VAULT_FIELDS
        ):
            return address
    return None
