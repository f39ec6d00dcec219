"""Meteora's DAMM v2 pools."""

from fractions import Fraction
from functools import partial

from construct import Bytes, Flag, Int64ul

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, U128, at_offsets
from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.venues.pool import LpPosition, Pool
from tick.chains.solana.venues.positions import PositionAccounts
from tick.chains.solana.venues.venue import (
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
    price_from_sqrt,
    sorted_keys,
)
from tick.domain.amounts import share
from tick.domain.liquidity import Custody, LpStake

_PROGRAM = "cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG"
# The configs of the pools to which Meteora's bonding curves graduate.
_CONFIGS = (
    "7F6dnUcRuyM2TwR8myT1dYypFXpPSxqwKNSFNkxyNESd",
    "2nHK1kju6XjphBLbNxpM5XRGFj7p9U8vvNzyZiha1z6k",
    "Hv8Lmzmnju6m7kcokVKvwqz7QPmdX9XfKjJsXz8RXcjp",
    "2c4cYd4reUYVRAB9kUUkrq55VPyy2FNQ3FDL4o12JXmq",
    "AkmQWebAwFvWk55wBoCr5D62C6VVDTzi84NJuD9H7cFD",
    "DbCRBj8McvPYHJG1ukj8RE15h2dCNUdTAESG49XpQ44u",
    "A8gMrEPJkacWkcb3DGwtJwTe16HktSEfvwtuDh2MCtck",
)
_POSITIONS = PositionAccounts(
    "Position", 8, range(168), at_offsets(nft=(40, KEY), unlocked=(152, U128))
)


def _usual_pools(token: str, quote: str) -> list[str]:
    pair = sorted_keys(token, quote)[::-1]
    graduates = (derive(_PROGRAM, b"pool", key_bytes(config), *pair) for config in _CONFIGS)
    return [derive(_PROGRAM, b"cpool", *pair), *graduates]


async def _unlocked(state: PoolAccount, rpc: SolanaRpc) -> list[LpPosition]:
    """Read the unlocked part of each position. All positions span the pool's one price range."""
    sides, whole = state.sides(*state.fields.owed), state.fields.liquidity
    return [
        LpPosition({side.mint: side.reserve * each.unlocked // whole for side in sides}, each.nft)
        for each in (await _POSITIONS.read(state, rpc)).values()
    ]


def _decode(state: PoolAccount) -> Pool:
    pool = state.fields
    locked = min(pool.locked, pool.liquidity)
    return state.pool(
        state.sides(*pool.owed),
        price_from_sqrt(pool.root_price),
        # Under a schedule, the stored fee is only the one that the pool opened with.
        None if any(pool.fee_schedule) else Fraction(pool.fee, 10**9),
        stakes=(LpStake(Custody.LOCKED, share(locked, pool.liquidity)),) if locked else (),
        positions=partial(_unlocked, state) if locked < pool.liquidity else None,
        trading=not pool.disabled,
        redeemed=not pool.liquidity,
    )


VENUE = Venue(
    name="Meteora DAMM v2",
    program=_PROGRAM,
    discriminators=account_discriminators("Pool"),
    size=1112,
    layout=at_offsets(
        fee=(8, Int64ul),
        fee_schedule=(22, Bytes(18)),
        first_mint=(168, KEY),
        second_mint=(200, KEY),
        first_vault=(232, KEY),
        second_vault=(264, KEY),
        liquidity=(360, U128),
        owed=(392, Int64ul[2]),
        root_price=(456, U128),
        disabled=(481, Flag),
        locked=(552, U128),
    ),
    decode=_decode,
    derived=_usual_pools,
    authority="HLnpSz9h2S4hiLQ43rnSD9XkcUThA7B8hQMKmDaiTLcC",
    pool_account=instructions_by_position(
        {
            0: "add_liquidity",
            1: "swap swap2 remove_liquidity remove_all_liquidity claim_position_fee",
            5: "initialize_customizable_pool",
            6: "initialize_pool",
            7: "initialize_pool_with_dynamic_config",
        }
    ),
)
