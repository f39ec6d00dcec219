"""PumpSwap's pools, to which pump.fun's coins graduate."""

from collections.abc import Mapping
from typing import Any

from construct import BytesInteger, Flag, Int64ul, Optional

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.layout import KEY, KEY_OR_ZERO, at_offsets
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.venues import pump_curve, pump_fees
from tick.chains.solana.venues.pool import FeeOn, Pool
from tick.chains.solana.venues.venue import (
    PoolAccount,
    Venue,
    account_discriminators,
    instructions_by_position,
)

PROGRAM = "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA"
UNMINTED_LP = 100
PUBLISHED_RATES = (25, 5, 0)
_HIGHEST_CANONICAL_RATES = (2, 93, 30)


def migrator(mint: str) -> str:
    return derive(pump_curve.PROGRAM, b"pool-authority", key_bytes(mint))


def pool_address(creator: str, mint: str, quote: str) -> str:
    return derive(PROGRAM, b"pool", bytes(2), *map(key_bytes, (creator, mint, quote)))


def graduate(mint: str, accounts: Mapping[str, AccountInfo]) -> list[str]:
    """Return the address of a coin's pool, if its curve is complete and not quoted in SOL."""
    account = accounts.get(pump_curve.curve_address(mint))
    if not account or not pump_curve.VENUE.has_pool(account):
        return []
    curve = pump_curve.VENUE.layout.parse(account.data)
    is_due = curve.complete and curve.quote_mint
    return [pool_address(migrator(mint), mint, curve.quote_mint)] if is_due else []


def _is_canonical(pool: Any) -> bool:
    """Return whether pump.fun opened this pool when the coin graduated."""
    return bool(pool.creator == migrator(pool.first_mint))


async def _mints(_rpc: SolanaRpc, _address: str, pool: Any) -> tuple[str, ...]:
    """Return the coin of a canonical pool, and both mints of any other, which has no set order."""
    return (pool.first_mint,) if _is_canonical(pool) else (pool.first_mint, pool.second_mint)


def _decode(state: PoolAccount) -> Pool:
    pool = state.fields
    # Fees wait in the vault until they are swept, and the virtual reserve is already net of them.
    base, quote = state.sides(0, sum(pool.unswept_fees or ()))
    priced_quote = state.held(pool.second_vault) + (pool.virtual_quote or 0)
    own_supply = base.mint == state.target.address and not pool.mayhem
    supply = state.target.supply if own_supply else pump_fees.STANDARD_SUPPLY
    value = priced_quote * supply // max(base.reserve, 1)
    canonical = _is_canonical(pool)
    rates = pump_fees.live_rates(PROGRAM, state.accounts, quote.mint if canonical else None, value)
    published = _HIGHEST_CANONICAL_RATES if canonical else PUBLISHED_RATES
    return state.constant_product(
        (base, quote),
        pump_fees.charged(rates or published, pool),
        FeeOn.QUOTE,
        (base.reserve, priced_quote),
        lp=state.lp_token(),
        redeemed=pool.lp_issued <= UNMINTED_LP,
        assumed_fee=rates is None,
    )


VENUE = Venue(
    name="PumpSwap",
    program=PROGRAM,
    discriminators=account_discriminators("Pool"),
    size=211,
    # Older pools' accounts are shorter, and lack the optional fields.
    layout=at_offsets(
        creator=(11, KEY),
        first_mint=(43, KEY),
        second_mint=(75, KEY),
        lp_mint=(107, KEY),
        first_vault=(139, KEY),
        second_vault=(171, KEY),
        lp_issued=(203, Int64ul),
        fee_recipient=(211, Optional(KEY_OR_ZERO)),
        mayhem=(243, Optional(Flag)),
        virtual_quote=(245, Optional(BytesInteger(16, signed=True, swapped=True))),
        creator_fee=(261, Optional(Int64ul)),
        unswept_fees=(271, Optional(Int64ul[2])),
    ),
    decode=_decode,
    linked=lambda _: [pump_fees.config_address(PROGRAM)],
    derived=lambda token, quote: [pool_address(migrator(token), token, quote)],
    mints=_mints,
    pool_account=instructions_by_position(
        {
            0: "buy buy_v2 buy_exact_quote_in buy_exact_quote_in_v2 sell sell_v2 create_pool "
            "deposit withdraw init_boost boost_buy_and_burn",
        }
    ),
)
