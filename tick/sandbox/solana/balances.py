"""Balances that are written or read directly, without a transaction."""

import struct

from tick.chains.solana.addresses import TOKEN_PROGRAM, WRAPPED_SOL, key_bytes
from tick.chains.solana.token_accounts import TOKEN_ACCOUNT_SIZE
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.instructions import Coin


def known_coin(engine: Engine, address: str, decimals: int) -> Coin:
    """A bare mint at a well-known address, unless one is there."""
    if not engine.account(address):
        engine.plant(address, TOKEN_PROGRAM, struct.pack("<44xB?36x", decimals, True))
    return Coin(address, TOKEN_PROGRAM, decimals)


def wrapped_sol(engine: Engine) -> Coin:
    return known_coin(engine, WRAPPED_SOL, 9)


def plant_holding(
    engine: Engine, coin: Coin, owner: str, amount: int, at: str | None = None
) -> str:
    """The mint's supply stays as it is. `at` is any address but the owner's usual one."""
    address, native = at or coin.account_of(owner), coin.address == WRAPPED_SOL
    reserve = engine.rent(TOKEN_ACCOUNT_SIZE) * native
    fields = struct.pack("<Q36xBIQ44x", amount, 1, native, reserve)
    data = key_bytes(coin.address) + key_bytes(owner) + fields
    engine.plant(address, coin.program, data, amount * native)
    return address


def balance_of(engine: Engine, coin: Coin, owner: str) -> int:
    account = engine.account(coin.account_of(owner))
    return int.from_bytes(account.data[64:72], "little") if account else 0
