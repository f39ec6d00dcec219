"""Finds a mint's pools: at derived addresses, behind its largest holders, and last by scanning."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from tick.chains.shared_reads import once
from tick.chains.solana import holdings
from tick.chains.solana.addresses import WRAPPED_SOL, key_bytes
from tick.chains.solana.look import SLOW_READ_SECONDS, Look, attempt
from tick.chains.solana.owners import evident_kind
from tick.chains.solana.vaults import Vaults
from tick.chains.solana.venues import meteora_damm_v1, pumpswap, raydium_v4
from tick.chains.solana.venues.catalog import BY_AUTHORITY, DECODED
from tick.chains.solana.venues.decoding import Found, read_pools
from tick.domain.unread import Unread
from tick.sources.solana_rpc import Account

VENUE_NAMES = tuple(venue.name for venue in DECODED)

_MOST_VAULTS = 4
_MOST_SCANNED = 30
# A pool with a smaller part of the supply may be anyone's dust.
_MARKET_PART = 1000
_TOO_MANY = Unread("it has more pools than Tick reads", "Check it elsewhere before you trade.")
_METHOD = (
    "Pools were decoded from their accounts, found at derived addresses and behind the largest "
    f"holders, so small ones may be missed. {meteora_damm_v1.VENUE.name} is not read."
)
_SCANNED = "No market was found that way, so the venues' programs were scanned too."


@once
async def derived_pools(look: Look) -> Found:
    quotes = [mint for mint in (WRAPPED_SOL, *look.chain.stablecoins[:1]) if mint != look.address]
    pairs = [(look.address, quote) for quote in quotes]
    addresses = [key for venue in DECODED for pair in pairs for key in venue.derived(*pair)]
    accounts = (await look.rpc.accounts(addresses)).found
    found, graduate = await asyncio.gather(
        read_pools(look.rpc, await look.subject(), accounts),
        _pools_at(
            look, [key for key in pumpswap.graduate(look.address, accounts) if key not in addresses]
        ),
    )
    return found + graduate


@once
async def find_pools(look: Look) -> Found:
    found: Found
    found, top = await asyncio.gather(derived_pools(look), attempt(holdings.largest(look)))
    look.notes.add(_METHOD)
    if not isinstance(top, Unread):
        more = await asyncio.gather(
            attempt(_pools_as_owners(look, top, found)), attempt(_pools_of_vaults(look, top, found))
        )
        found = sum((Found(unread=it) if isinstance(it, Unread) else it for it in more), found)
        if top.complete:
            return found
    least = (await look.mint()).supply // _MARKET_PART
    has_market = any(
        pool.is_curve or (pool.quote.reserve and pool.token.reserve > least) for pool in found.pools
    )
    # A scan for a quote asset would return most pools on the chain.
    if has_market or look.address in look.chain.quote_assets:
        return found + Found(unread=top) if isinstance(top, Unread) else found
    scanned = await _scan(look, found)
    if scanned.unread and isinstance(top, Unread):
        scanned = replace(scanned, unread=top)
    return found + scanned


async def _pools_at(look: Look, addresses: Sequence[str]) -> Found:
    if not addresses:
        return Found()
    accounts = await look.rpc.accounts(addresses)
    return await read_pools(look.rpc, await look.subject(), accounts.found)


async def _pools_as_owners(look: Look, top: holdings.Largest, known: Found) -> Found:
    owners = {holding.owner for holding in top.accounts.values()} - known.explained
    if all(map(evident_kind, owners)):
        return Found()
    accounts = await holdings.behind_largest(look)
    unexplained = {owner: account for owner, account in accounts.items() if owner in owners}
    return await read_pools(look.rpc, await look.subject(), unexplained)


async def _pools_of_vaults(look: Look, top: holdings.Largest, known: Found) -> Found:
    vaults = [
        (address, holding.owner)
        for address, holding in top.accounts.items()
        if holding.owner in BY_AUTHORITY and address not in known.explained
    ]
    pool_of = look.sources.client(Vaults).pool_of
    traced = await asyncio.gather(
        *(attempt(pool_of(*vault), SLOW_READ_SECONDS) for vault in vaults[:_MOST_VAULTS])
    )
    gaps = [each for each in traced if isinstance(each, Unread)]
    gaps += [_TOO_MANY] * (len(vaults) > _MOST_VAULTS)
    found = await _pools_at(look, [each for each in traced if isinstance(each, str)])
    return found + Found(unread=next(iter(gaps), None))


async def _scan(look: Look, known: Found) -> Found:
    look.notes.add(_SCANNED)
    # No address of its pools can be derived, and a slow plan may not get through all the venues.
    venues = sorted(DECODED, key=lambda venue: venue is not raydium_v4.VENUE)
    mint = key_bytes(look.address)
    replies = await asyncio.gather(
        *(
            attempt(look.rpc.scan(venue.program, {offset: mint}), SLOW_READ_SECONDS)
            for venue in venues
            for offset in venue.offsets("first_mint", "second_mint")
        )
    )
    accounts: dict[str, Account] = {}
    gap = None
    for reply in replies:
        if isinstance(reply, Unread):
            gap = reply
        else:
            accounts |= {key: each for key, each in reply.items() if key not in known.explained}
    kept = dict(list(accounts.items())[:_MOST_SCANNED])
    found = await read_pools(look.rpc, await look.subject(), kept)
    return found + Found(unread=_TOO_MANY if len(kept) < len(accounts) else gap)
