"""The live fees of pump.fun's curves and of PumpSwap, which follow a coin's market value."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from construct import Int32ul, Int64ul, Optional, Padding, PrefixedArray, Struct

from tick.chains.solana.addresses import USDC, WRAPPED_SOL, derive, key_bytes
from tick.chains.solana.extensions import WHOLE_BPS
from tick.chains.solana.layout import U128, parse
from tick.chains.solana.rpc.client import AccountInfo

PROGRAM = "pfeeUxB6jkeY1Hxd7CsFCAjcbHA9rWtchMGdZ6VojVZ"
STANDARD_SUPPLY = 10**15

Rates = tuple[int, int, int]
"""Basis points for the liquidity providers, the protocol and the creator."""

_TIERS = PrefixedArray(Int32ul, Struct("from_value" / U128, "rates" / Int64ul[3]))
_CONFIG = Struct(
    Padding(41),
    "flat" / Int64ul[3],
    "sol" / _TIERS,
    "usdc" / Optional(_TIERS),
    "other" / Optional(Int64ul[3]),
)


def config_address(program: str) -> str:
    return derive(PROGRAM, b"fee_config", key_bytes(program))


def live_rates(
    program: str, accounts: Mapping[str, AccountInfo], quote: str | None, market_value: int
) -> Rates | None:
    """Return the current rates, or None if the fee account is missing.

    `quote` is None for a pool that pump.fun did not open.
    """
    account = accounts.get(config_address(program))
    config = parse(_CONFIG, account.data) if account and account.owner == PROGRAM else None
    if not config or not config.sol:
        return None
    if quote in (WRAPPED_SOL, USDC):
        tiers = (quote == USDC and config.usdc) or config.sol
        rates = ([tiers[0]] + [tier for tier in tiers if tier.from_value <= market_value])[-1].rates
    else:
        rates = config.other if quote and any(config.other or ()) else config.flat
    providers, protocol, creator = rates
    return providers, protocol, creator


def charged(rates: Rates, coin: Any) -> tuple[Fraction, ...]:
    """Return the fees charged. A coin may set its own creator fee, or have no creator to pay."""
    providers, protocol, creator = rates
    creator = (coin.creator_fee or creator) if coin.fee_recipient else 0
    return tuple(Fraction(bps, WHOLE_BPS) for bps in (providers, protocol, creator))
