"""Finds a mint's pools: at derived addresses, behind its holders, and last by scanning."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from tick.chains.shared_reads import once
from tick.chains.solana import holdings
from tick.chains.solana.addresses import WRAPPED_SOL, key_bytes
from tick.chains.solana.holdings import Holdings
from tick.chains.solana.owners import accounts_behind, evident_kind
from tick.chains.solana.rpc.client import Account
from tick.chains.solana.token_context import SLOW_READ_SECONDS, TokenContext, attempt
from tick.chains.solana.vaults import Vaults
from tick.chains.solana.venues import meteora_damm_v1, pumpswap, raydium_v4
from tick.chains.solana.venues.catalog import BY_AUTHORITY, DECODED
from tick.chains.solana.venues.decoding import Found, read_pools
from tick.domain.unread import Unread

VENUE_NAMES = tuple(venue.name for venue in DECODED)

_ReadOwners = Callable[[TokenContext, list[str]], Awaitable[dict[str, Account]]]
_MOST_VAULTS = 4
_MOST_SCANNED = 30
_MOST_OWNERS = 100
# A pool with a smaller part of the supply may be anyone's dust.
_MARKET_PART = 1000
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
async def derived_pools(context: TokenContext) -> Found:
    quotes = [
        mint for mint in (WRAPPED_SOL, *context.chain.stablecoins[:1]) if mint != context.address
    ]
    pairs = [(context.address, quote) for quote in quotes]
    addresses = [key for venue in DECODED for pair in pairs for key in venue.derived(*pair)]
    accounts = (await context.rpc.accounts(addresses)).found
    found, graduate = await asyncio.gather(
        read_pools(context.rpc, await context.subject(), accounts),
        _pools_at(
            context,
            [key for key in pumpswap.graduate(context.address, accounts) if key not in addresses],
        ),
    )
    return found + graduate


@once
async def find_pools(context: TokenContext) -> Found:
    found: Found
    found, top = await asyncio.gather(derived_pools(context), attempt(holdings.largest(context)))
    context.notes.add(_METHOD)
    if not isinstance(top, Unread):
        found = await _with_pools_behind(context, top.accounts, _owners_of_largest, found)
        if top.complete:
            return found
    # A scan for a quote asset would return most pools on the chain.
    if await _has_market(context, found) or context.address in context.chain.quote_assets:
        return found + Found(unread=top) if isinstance(top, Unread) else found
    if not isinstance(top, Unread):
        # Every pool has a token account, and listing those is far cheaper than the scans.
        everyone = await attempt(holdings.with_empty_ones(context), SLOW_READ_SECONDS)
        seen = everyone if isinstance(everyone, dict) else await holdings.census(context)
        small = {key: each for key, each in seen.items() if key not in top.accounts}
        found = await _with_pools_behind(context, small, _owners_of_small, found)
        if seen is everyone or await _has_market(context, found):
            return found
    scanned = await _scan(context, found)
    if scanned.unread and isinstance(top, Unread):
        scanned = replace(scanned, unread=top)
    return found + scanned


async def _has_market(context: TokenContext, found: Found) -> bool:
    least = (await context.mint()).supply // _MARKET_PART
    return any(
        pool.is_curve or (pool.quote.reserve and pool.token.reserve > least) for pool in found.pools
    )


async def _pools_at(context: TokenContext, addresses: Sequence[str]) -> Found:
    if not addresses:
        return Found()
    accounts = await context.rpc.accounts(addresses)
    return await read_pools(context.rpc, await context.subject(), accounts.found)


async def _with_pools_behind(
    context: TokenContext, held: Holdings, read: _ReadOwners, known: Found
) -> Found:
    more = await asyncio.gather(
        attempt(_pools_as_owners(context, held, read, known)),
        attempt(_pools_of_vaults(context, held, known)),
    )
    return sum((Found(unread=it) if isinstance(it, Unread) else it for it in more), known)


async def _pools_as_owners(
    context: TokenContext, held: Holdings, read: _ReadOwners, known: Found
) -> Found:
    by_size = sorted(held.values(), key=lambda holding: -holding.amount)
    owners = dict.fromkeys(each.owner for each in by_size if each.owner not in known.explained)
    if not (unclear := [owner for owner in owners if evident_kind(owner) is None]):
        return Found()
    accounts = await read(context, unclear[:_MOST_OWNERS])
    found = await read_pools(context.rpc, await context.subject(), accounts)
    return found + Found(unread=_TOO_MANY if unclear[_MOST_OWNERS:] else None)


async def _owners_of_largest(context: TokenContext, owners: list[str]) -> dict[str, Account]:
    """The list of holders shares this read."""
    accounts = await holdings.behind_largest(context)
    return {owner: accounts[owner] for owner in owners if owner in accounts}


async def _owners_of_small(context: TokenContext, owners: list[str]) -> dict[str, Account]:
    return await accounts_behind(context.rpc, owners)


async def _pools_of_vaults(context: TokenContext, held: Holdings, known: Found) -> Found:
    vaults = [
        (address, holding.owner)
        for address, holding in held.items()
        if holding.owner in BY_AUTHORITY and address not in known.explained
    ]
    pool_of = context.sources.client(Vaults).pool_of
    traced = await asyncio.gather(
        *(attempt(pool_of(*vault), SLOW_READ_SECONDS) for vault in vaults[:_MOST_VAULTS])
    )
    gaps = [each for each in traced if isinstance(each, Unread)]
    gaps += [_TOO_MANY] * (len(vaults) > _MOST_VAULTS)
    found = await _pools_at(context, [each for each in traced if isinstance(each, str)])
    return found + Found(unread=next(iter(gaps), None))


async def _scan(context: TokenContext, known: Found) -> Found:
    context.notes.add(_SCANNED)
    # No address of its pools can be derived, and a slow plan may not get through all the venues.
    venues = sorted(DECODED, key=lambda venue: venue is not raydium_v4.VENUE)
    mint = key_bytes(context.address)
    wanted = [(v.program, at) for v in venues for at in v.offsets("first_mint", "second_mint")]
    # One that is sent in the last second would not be answered in time.
    started = wanted[: int(min(len(wanted), context.rpc.scans_within(SLOW_READ_SECONDS - 1)))]
    replies = await asyncio.gather(
        *(
            attempt(context.rpc.scan(program, {at: mint}), SLOW_READ_SECONDS)
            for program, at in started
        )
    )
    accounts: dict[str, Account] = {}
    gap = _TOO_FEW_SCANS if len(started) < len(wanted) else None
    for reply in replies:
        if isinstance(reply, Unread):
            gap = gap or reply
        else:
            gap = gap or reply.unread
            accounts |= {k: each for k, each in reply.found.items() if k not in known.explained}
    kept = dict(list(accounts.items())[:_MOST_SCANNED])
    found = await read_pools(context.rpc, await context.subject(), kept)
    return found + Found(unread=_TOO_MANY if len(kept) < len(accounts) else gap)
