"""Raydium's LaunchLab curves."""

from fractions import Fraction

from construct import Int8ul, Int64ul

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.pool import ON_CURVE, FeeOn, Pool, PoolSide
from tick.chains.solana.venues.venue import (
    MILLION,
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
    launched_mint,
)

_PROGRAM = "LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj"
_CONFIG = at_offsets(shape=(16, Int8ul), fee=(27, Int64ul))
_PLATFORM = at_offsets(fee=(104, Int64ul), creator_fee=(720, Int64ul))
_TRADING, _MIGRATED = 0, 2
_CONSTANT_PRODUCT = 0


def _decode(state: PoolAccount) -> Pool | None:
    curve = state.fields
    if curve.status == _MIGRATED:
        return None
    config, platform = state.linked(curve.config, _CONFIG), state.linked(curve.platform, _PLATFORM)
    fee = Fraction(config.fee + platform.fee + platform.creator_fee, MILLION)
    sides = (
        PoolSide(curve.first_mint, curve.first_vault, max(curve.for_sale - curve.sold, 0)),
        PoolSide(curve.second_mint, curve.second_vault, curve.raised),
    )
    trading = curve.status == _TRADING
    if config.shape != _CONSTANT_PRODUCT:
        return state.pool(sides, Fraction(), fee, stakes=ON_CURVE, trading=trading)
    virtual = (curve.virtual_token - curve.sold, curve.virtual_quote + curve.raised)
    return state.constant_product(
        sides, (fee,), FeeOn.QUOTE, virtual, stakes=ON_CURVE, trading=trading
    )


VENUE = Venue(
    name="Raydium LaunchLab",
    program=_PROGRAM,
    discriminators=account_discriminators("PoolState"),
    size=429,
    layout=at_offsets(
        status=(17, Int8ul),
        for_sale=(29, Int64ul),
        virtual_token=(37, Int64ul),
        virtual_quote=(45, Int64ul),
        sold=(53, Int64ul),
        raised=(61, Int64ul),
        config=(141, KEY),
        platform=(173, KEY),
        first_mint=(205, KEY),
        second_mint=(237, KEY),
        first_vault=(269, KEY),
        second_vault=(301, KEY),
    ),
    decode=_decode,
    linked=lambda state: [state.fields.config, state.fields.platform],
    derived=lambda *pair: [derive(_PROGRAM, b"pool", *map(key_bytes, pair))],
    authority="WLHv2UAZm6z4KyaaELi5pjdbJh6RESMva1Rnn8pJVVh",
    mints=launched_mint,
    pool_account=instructions_by_position(
        {
            2: "claim_vested_token",
            4: "buy_exact_in buy_exact_out sell_exact_in sell_exact_out",
            5: "initialize initialize_v2 initialize_with_token_2022",
            17: "migrate_to_cpswap",
            23: "migrate_to_amm",
        }
    ),
    deployer_account=lambda _: 1,
)
