"""Raydium's constant-product pools, whose addresses derive as those of its CLMM pools do."""

from fractions import Fraction
from functools import cache, partial

from construct import Flag, Int8ul, Int64ul

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.venue import (
    MILLION,
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
    sorted_keys,
)

_USUAL_CONFIGS = 6

_PROGRAM = "CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C"
_CONFIG = at_offsets(trade_fee=(12, Int64ul), creator_fee=(108, Int64ul))
_SWAPS_OFF = 0b100
_UNMINTED_LP = 100


@cache
def config_address(program: str, index: int) -> str:
    return derive(program, b"amm_config", index.to_bytes(2, "big"))


def usual_pools(program: str, token: str, quote: str) -> list[str]:
    """Derive a pair's pools in Raydium CPMM or CLMM: one for each numbered fee configuration."""
    pair = sorted_keys(token, quote)
    return [
        derive(program, b"pool", key_bytes(config_address(program, index)), *pair)
        for index in range(_USUAL_CONFIGS)
    ]


def _decode(state: PoolAccount) -> Pool:
    pool = state.fields
    config = state.linked(pool.config, _CONFIG)
    owed = [*pool.owed, *pool.owed_to_creator]
    return state.constant_product(
        state.sides(sum(owed[0::2]), sum(owed[1::2])),
        (Fraction(config.trade_fee + config.creator_fee * pool.pays_creator, MILLION),),
        lp=state.lp_token(),
        trading=not pool.status & _SWAPS_OFF and pool.opens <= state.target.now,
        redeemed=pool.lp_issued <= _UNMINTED_LP,
    )


VENUE = Venue(
    name="Raydium CPMM",
    program=_PROGRAM,
    discriminators=account_discriminators("PoolState"),
    size=637,
    layout=at_offsets(
        config=(8, KEY),
        first_vault=(72, KEY),
        second_vault=(104, KEY),
        lp_mint=(136, KEY),
        first_mint=(168, KEY),
        second_mint=(200, KEY),
        status=(329, Int8ul),
        lp_issued=(333, Int64ul),
        owed=(341, Int64ul[4]),
        opens=(373, Int64ul),
        pays_creator=(390, Flag),
        owed_to_creator=(397, Int64ul[2]),
    ),
    decode=_decode,
    linked=lambda state: [state.fields.config],
    derived=partial(usual_pools, _PROGRAM),
    authority="GpMZbSM2GgvTKHJirzeGfMFoaZ8UR2X7F4v8vHTvxFbL",
    pool_account=instructions_by_position(
        {
            2: "deposit withdraw collect_fund_fee collect_protocol_fee",
            3: "swap_base_input swap_base_output initialize",
        }
    ),
)
