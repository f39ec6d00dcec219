"""What given owners hold of a mint."""

import asyncio
from collections.abc import Collection

from tick.chains.solana.addresses import associated_account
from tick.chains.solana.extensions import Extension
from tick.chains.solana.holdings import Holdings, by_owner, census, decode_holdings, largest, total
from tick.chains.solana.token_context import TokenContext, attempt
from tick.domain.unread import Unread

_MOST_SEARCHED = 10
_USUAL_ONLY = (
    "Named wallets' balances come from their usual token accounts and from the listed ones, so "
    "tokens that one keeps in a further small account may be missed."
)


async def read_balances(context: TokenContext, owners: Collection[str]) -> dict[str, int]:
    if not owners:
        return {}
    mint, listed = await context.mint(), await attempt(census(context))
    seen = {} if isinstance(listed, Unread) else dict(listed)
    if await _everyone(context) is None and (not mint.supply or total(seen) != mint.supply):
        seen |= await usual_accounts(context, owners)
        # An owner with nothing in its usual account is the likeliest to use another.
        held = by_owner(seen.values())
        searched = sorted(owners, key=lambda owner: owner in held)[:_MOST_SEARCHED]
        replies = await asyncio.gather(
            *(context.rpc.holdings_in(context.address, owner) for owner in searched)
        )
        for reply in replies:
            seen |= decode_holdings(reply.found, context.address)
        if len(searched) < len(owners):
            context.notes.add(_USUAL_ONLY)
    balances = by_owner(seen.values())
    return {owner: balances[owner] for owner in owners}


async def usual_accounts(context: TokenContext, owners: Collection[str]) -> Holdings:
    program = (await context.mint()).program
    addresses = [associated_account(owner, context.address, program) for owner in owners]
    if (everyone := await _everyone(context)) is not None:
        return {address: everyone[address] for address in addresses if address in everyone}
    found = (await context.rpc.accounts(addresses)).found if addresses else {}
    return decode_holdings(found, context.address)


async def _everyone(context: TokenContext) -> Holdings | None:
    """A scan's list, if it adds up to the supply. Withheld transfer fees are in no balance."""
    top, mint = await attempt(largest(context)), await context.mint()
    if isinstance(top, Unread) or not top.everyone:
        return None
    is_whole = total(top.everyone) == mint.supply or Extension.TRANSFER_FEE in mint.extensions
    return top.everyone if is_whole else None
