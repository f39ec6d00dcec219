"""pump.fun's bonding curves."""

import asyncio
from typing import Any

from tick.chains.solana.addresses import TOKEN_PROGRAMS, derive, key_bytes
from tick.chains.solana.layout import at_offsets
from tick.chains.solana.token_accounts import read_token_account
from tick.chains.solana.venues.venue import Venue, anchor
from tick.domain.unread import UnreadableError
from tick.sources.solana_rpc import SolanaRpc

PROGRAM = "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P"


def curve_address(mint: str) -> str:
    return derive(PROGRAM, b"bonding-curve", key_bytes(mint))


async def _mint_of_curve(rpc: SolanaRpc, address: str, _curve: Any) -> tuple[str, ...]:
    """A curve does not store its mint, but holds some. Anyone can send it other tokens, so only
    the mint from which its address derives counts."""
    replies = await asyncio.gather(
        *(rpc.token_accounts_of(address, program) for program in TOKEN_PROGRAMS)
    )
    for reply in replies:
        for holding in map(read_token_account, reply.found.values()):
            if holding and curve_address(holding.mint) == address:
                return (holding.mint,)
    raise UnreadableError(
        "it is a pump.fun curve whose token could not be found", "Give the token's own address."
    )


VENUE = Venue(
    program=PROGRAM,
    discriminators=anchor("BondingCurve"),
    size=49,
    layout=at_offsets(),
    mints=_mint_of_curve,
)
