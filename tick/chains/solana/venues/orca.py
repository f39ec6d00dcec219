"""Orca's Whirlpools."""

from fractions import Fraction
from functools import partial

from construct import Int16ul, Int32sl, Int64ul

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, U128, at_offsets
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.positions import PositionAccounts
from tick.chains.solana.venues.venue import (
    MILLION,
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
    price_from_sqrt,
    sorted_keys,
)

_PROGRAM = "whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc"
_CONFIG = key_bytes("2LecshUwdy9xi7meFgHtFJQNSKk4KdTrcpvaB56dP2NQ")
_USUAL_TICK_SPACINGS = (1, 4, 8, 16, 64, 128, 256, 32896)
_POSITIONS = PositionAccounts(
    "Position",
    8,
    range(96),
    at_offsets(nft=(40, KEY), liquidity=(72, U128), ticks=(88, Int32sl[2])),
)


def _usual_pools(token: str, quote: str) -> list[str]:
    pair = sorted_keys(token, quote)
    return [
        derive(_PROGRAM, b"whirlpool", _CONFIG, *pair, spacing.to_bytes(2, "little"))
        for spacing in _USUAL_TICK_SPACINGS
    ]


def _decode(state: PoolAccount) -> Pool:
    pool = state.fields
    return state.pool(
        state.sides(*pool.owed),
        price_from_sqrt(pool.root_price),
        Fraction(pool.fee, MILLION),
        positions=partial(_POSITIONS.in_ranges, state),
        freezes_to_lock=True,
    )


VENUE = Venue(
    name="Orca",
    program=_PROGRAM,
    discriminators=account_discriminators("Whirlpool"),
    size=653,
    layout=at_offsets(
        fee=(45, Int16ul),
        root_price=(65, U128),
        owed=(85, Int64ul[2]),
        first_mint=(101, KEY),
        first_vault=(133, KEY),
        second_mint=(181, KEY),
        second_vault=(213, KEY),
    ),
    decode=_decode,
    derived=_usual_pools,
    pool_account=instructions_by_position(
        {
            0: "two_hop_swap_v2 increase_liquidity increase_liquidity_v2 decrease_liquidity "
            "decrease_liquidity_v2 increase_liquidity_by_token_amounts_v2 reposition_liquidity_v2 "
            "collect_fees collect_fees_v2",
            1: "two_hop_swap_v2",
            2: "swap two_hop_swap",
            3: "two_hop_swap",
            4: "swap_v2",
        }
    ),
    concentrated=True,
)
