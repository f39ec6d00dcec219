"""What given owners hold of a mint."""

import asyncio
from collections.abc import Collection

from tick.chains.solana.addresses import associated_account
from tick.chains.solana.extensions import Extension
from tick.chains.solana.holdings import Holdings, by_owner, census, decode_holdings, largest, total
from tick.chains.solana.token_context import Look, attempt
from tick.domain.unread import Unread

_MOST_SEARCHED = 10
_USUAL_ONLY = (
    "Named wallets' balances come from their usual token accounts and from the listed ones, so "
    "tokens that one keeps in a further small account may be missed."
)


async def read_balances(look: Look, owners: Collection[str]) -> dict[str, int]:
    if not owners:
        return {}
    mint, listed = await look.mint(), await attempt(census(look))
    seen = {} if isinstance(listed, Unread) else dict(listed)
    if await _everyone(look) is None and (not mint.supply or total(seen) != mint.supply):
        seen |= await usual_accounts(look, owners)
        # An owner with nothing in its usual account is the likeliest to use another.
        held = by_owner(seen.values())
        searched = sorted(owners, key=lambda owner: owner in held)[:_MOST_SEARCHED]
        replies = await asyncio.gather(
            *(look.rpc.holdings_in(look.address, owner) for owner in searched)
        )
        for reply in replies:
            seen |= decode_holdings(reply.found, look.address)
        if len(searched) < len(owners):
            look.notes.add(_USUAL_ONLY)
    balances = by_owner(seen.values())
    return {owner: balances[owner] for owner in owners}


async def usual_accounts(look: Look, owners: Collection[str]) -> Holdings:
    program = (await look.mint()).program
    addresses = [associated_account(owner, look.address, program) for owner in owners]
    if (everyone := await _everyone(look)) is not None:
        return {address: everyone[address] for address in addresses if address in everyone}
    found = (await look.rpc.accounts(addresses)).found if addresses else {}
    return decode_holdings(found, look.address)


async def _everyone(look: Look) -> Holdings | None:
    """A scan's list, if it adds up to the supply. Withheld transfer fees are in no balance."""
    top, mint = await attempt(largest(look)), await look.mint()
    if isinstance(top, Unread) or not top.everyone:
        return None
    is_whole = total(top.everyone) == mint.supply or Extension.TRANSFER_FEE in mint.extensions
    return top.everyone if is_whole else None
