"""Raydium's concentrated-liquidity pools."""

from fractions import Fraction
from functools import partial

from construct import Int8ul, Int32sl, Int32ul, Int64ul

from tick.chains.solana.layout import KEY, U128, at_offsets
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.venues.positions import PositionAccounts
from tick.chains.solana.venues.raydium_cpmm import usual_pools
from tick.chains.solana.venues.venue import (
    MILLION,
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
    price_from_sqrt,
)

_PROGRAM = "CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK"
_CONFIG = at_offsets(trade_fee=(47, Int32ul))
_SWAPS_OFF = 0b10000
_POSITIONS = PositionAccounts(
    "PersonalPositionState",
    41,
    range(97),
    at_offsets(nft=(9, KEY), ticks=(73, Int32sl[2]), liquidity=(81, U128)),
)


def _decode(state: PoolAccount) -> Pool:
    pool = state.fields
    return state.pool(
        state.sides(*map(sum, zip(pool.owed, pool.owed_to_fund, strict=True))),
        price_from_sqrt(pool.root_price),
        Fraction(state.linked(pool.config, _CONFIG).trade_fee, MILLION),
        positions=partial(_POSITIONS.in_ranges, state),
        trading=not pool.status & _SWAPS_OFF,
    )


VENUE = Venue(
    name="Raydium CLMM",
    program=_PROGRAM,
    discriminators=account_discriminators("PoolState"),
    size=1544,
    layout=at_offsets(
        config=(9, KEY),
        first_mint=(73, KEY),
        second_mint=(105, KEY),
        first_vault=(137, KEY),
        second_vault=(169, KEY),
        root_price=(253, U128),
        owed=(309, Int64ul[2]),
        status=(389, Int8ul),
        owed_to_fund=(1064, Int64ul[2]),
    ),
    decode=_decode,
    linked=lambda state: [state.fields.config],
    derived=partial(usual_pools, _PROGRAM),
    pool_account=instructions_by_position(
        {
            1: "collect_fund_fee collect_protocol_fee",
            2: "swap swap_v2 increase_liquidity increase_liquidity_v2",
            3: "decrease_liquidity decrease_liquidity_v2",
            4: "open_position_with_token22_nft",
            5: "open_position open_position_v2",
        }
    ),
    concentrated=True,
)
