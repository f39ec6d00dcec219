"""Writes mints, balances and the SOL price directly, without a transaction."""

import struct

from tick.chains.solana.addresses import TOKEN_PROGRAM, USDC, WRAPPED_SOL, key_bytes
from tick.chains.solana.token_accounts import TOKEN_ACCOUNT_SIZE
from tick.chains.solana.venues.raydium_v4 import SOL_USDC_POOL, VENUE
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Coin

SOL_USD = 150
_DEPTH_SOL = 100_000


def known_coin(engine: Engine, address: str, decimals: int) -> Coin:
    """Write a minimal mint at a well-known address, unless one exists."""
    if not engine.account(address):
        engine.plant(address, TOKEN_PROGRAM, struct.pack("<44xB?36x", decimals, True))
    return Coin(address, TOKEN_PROGRAM, decimals)


def wrapped_sol(engine: Engine) -> Coin:
    return known_coin(engine, WRAPPED_SOL, 9)


def plant_holding(
    engine: Engine, coin: Coin, owner: str, amount: int, at: str | None = None
) -> str:
    """Write a token account, leaving the mint's supply unchanged. `at` replaces the associated
    token address."""
    address, native = at or coin.account_of(owner), coin.address == WRAPPED_SOL
    reserve = engine.rent(TOKEN_ACCOUNT_SIZE) * native
    fields = struct.pack("<Q36xBIQ44x", amount, 1, native, reserve)
    data = key_bytes(coin.address) + key_bytes(owner) + fields
    engine.plant(address, coin.program, data, amount * native)
    return address


def balance_of(engine: Engine, coin: Coin, owner: str) -> int:
    account = engine.account(coin.account_of(owner))
    return int.from_bytes(account.data[64:72], "little") if account else 0


def plant_sol_price(engine: Engine) -> None:
    """Write the Raydium pool from which Tick reads the price of SOL."""
    if engine.account(SOL_USDC_POOL):
        return
    sol, usdc, owner = wrapped_sol(engine), known_coin(engine, USDC, 6), str(VENUE.authority)
    vaults = (
        plant_holding(engine, sol, owner, _DEPTH_SOL * SOL, new_address()),
        plant_holding(engine, usdc, owner, _DEPTH_SOL * SOL_USD * 10**6, new_address()),
    )
    lp_mint = known_coin(engine, new_address(), 9).address
    keys = b"".join(map(key_bytes, (*vaults, sol.address, usdc.address, lp_mint)))
    swapping, fee, lp_issued = 6, (25, 10_000), _DEPTH_SOL * SOL
    data = struct.pack("<Q24xQ136x2Q144x160s224xQ24x", swapping, 9, *fee, keys, lp_issued)
    engine.plant(SOL_USDC_POOL, VENUE.program, data)
