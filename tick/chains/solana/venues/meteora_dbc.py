"""Meteora's dynamic bonding curves."""

from fractions import Fraction

from construct import Bytes, Flag, Int64ul

from tick.chains.solana.layout import KEY, U128, at_offsets
from tick.chains.solana.venues.pool import ON_CURVE, Pool, PoolSide
from tick.chains.solana.venues.venue import (
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
    launched_mint,
    price_from_sqrt,
)

_CONFIG = at_offsets(
    quote_mint=(8, KEY), fee=(104, Int64ul), fee_schedule=(112, Bytes(18)), goal=(264, Int64ul)
)


def _decode(state: PoolAccount) -> Pool | None:
    curve = state.fields
    if curve.migrated:
        return None
    config = state.linked(curve.config, _CONFIG)
    return state.pool(
        (
            PoolSide(curve.first_mint, curve.first_vault, curve.unsold),
            PoolSide(config.quote_mint, curve.second_vault, curve.raised),
        ),
        price_from_sqrt(curve.root_price),
        # Under a schedule, the stored fee is only the one that the curve opened with.
        None if any(config.fee_schedule) else Fraction(config.fee, 10**9),
        stakes=ON_CURVE,
        trading=curve.raised < config.goal,
    )


VENUE = Venue(
    name="Meteora DBC",
    program="dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN",
    discriminators=account_discriminators("VirtualPool", "TransferHookPool"),
    size=424,
    layout=at_offsets(
        config=(72, KEY),
        first_mint=(136, KEY),
        first_vault=(168, KEY),
        second_vault=(200, KEY),
        unsold=(232, Int64ul),
        raised=(240, Int64ul),
        root_price=(280, U128),
        migrated=(305, Flag),
    ),
    decode=_decode,
    linked=lambda state: [state.fields.config],
    authority="FhVo3mqL8PW5pH5U2CN4XE33DokiyZnUwuGpH2hmHLuM",
    mints=launched_mint,
    pool_account=instructions_by_position(
        {
            0: "create_locker migrate_meteora_damm migration_damm_v2",
            1: "claim_creator_trading_fee",
            2: "swap swap2 claim_trading_fee withdraw_leftover",
            5: "initialize_virtual_pool_with_spl_token initialize_virtual_pool_with_token2022",
        }
    ),
    deployer_account=lambda _: 2,
)
