"""Raydium's AMM v4 pools."""

from fractions import Fraction

from construct import Int64ul

from tick.chains.solana.addresses import USDC, WRAPPED_SOL
from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.venue import PoolAccount, Venue

SOL_USDC_POOL = "58oQChx4yWmvKdwLLZzBi4ChoCc2fqCUWBkwMihLYQo2"
_SWAPPING = (1, 6)
_WAITING = 7
_MAX_DECIMALS = 19


def _decode(state: PoolAccount) -> Pool:
    pool = state.fields
    opened = pool.status == _WAITING and pool.opens <= state.target.now
    return state.constant_product(
        state.sides(pool.first_owed, pool.second_owed),
        (Fraction(pool.fee_numerator, pool.fee_denominator or 1),),
        lp=state.lp_token(),
        trading=pool.status in _SWAPPING or opened,
        # The pool counts one whole LP token that it never mints.
        redeemed=pool.lp_issued <= 10 ** min(pool.decimals, _MAX_DECIMALS),
    )


VENUE = Venue(
    name="Raydium v4",
    program="675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8",
    discriminators=(),
    size=752,
    layout=at_offsets(
        status=(0, Int64ul),
        decimals=(32, Int64ul),
        fee_numerator=(176, Int64ul),
        fee_denominator=(184, Int64ul),
        first_owed=(192, Int64ul),
        second_owed=(200, Int64ul),
        opens=(224, Int64ul),
        first_vault=(336, KEY),
        second_vault=(368, KEY),
        first_mint=(400, KEY),
        second_mint=(432, KEY),
        lp_mint=(464, KEY),
        lp_issued=(720, Int64ul),
    ),
    decode=_decode,
    # A pool's address derives from an order book's, so only a pinned pool can be named.
    derived=lambda *pair: [SOL_USDC_POOL] if set(pair) == {WRAPPED_SOL, USDC} else [],
    authority="5Q544fKrFoe6tsEbD7S8EmxGTJYAKtTVhAW5Q5pge4j1",
    # Position 1: deposit, withdraw and the four swaps. Position 4: creating the pool.
    pool_account={1: tuple(bytes([tag]) for tag in (3, 4, 9, 11, 16, 17)), 4: (b"\x01",)},
)
