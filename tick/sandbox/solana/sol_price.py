"""The Raydium pool in which Tick reads the price of SOL."""

import struct

from tick.chains.solana.addresses import USDC, key_bytes
from tick.chains.solana.venues.raydium_v4 import SOL_USDC_POOL, VENUE
from tick.sandbox.solana.balances import known_coin, plant_holding, wrapped_sol
from tick.sandbox.solana.engine import SOL, Engine, new_address

SOL_USD = 150
_DEPTH_SOL = 100_000


def plant_sol_price(engine: Engine) -> None:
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
