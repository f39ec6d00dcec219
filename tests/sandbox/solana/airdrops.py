"""What turns up in a wallet unasked."""

from typing import Any

from tick.sandbox.solana.balances import known_coin, plant_holding
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.extensions import MintExtension
from tick.sandbox.solana.instructions import Coin
from tick.sandbox.solana.minting import create_mint
from tick.sandbox.solana.pump import Pool

SUPPLY = 10**15


def airdrop(
    engine: Engine, wallet: str, *extensions: MintExtension, depth: int = 500 * SOL, **mint: Any
) -> Coin:
    """A hundredth of a new coin, before any fee. The rest goes into its canonical pool of this
    depth, if it has any. `mint` is passed to `create_mint`."""
    coin, payer = create_mint(engine, *extensions, supply=SUPPLY, **mint), engine.payer
    engine.send(coin.open_account(wallet, payer), coin.transfer(payer, wallet, SUPPLY // 100))
    if depth:
        Pool(engine, coin, payer, SUPPLY - SUPPLY // 100, depth)
    return coin


def spam(engine: Engine, wallet: str, count: int) -> None:
    """That many different coins, none of which has a market."""
    for _ in range(count):
        plant_holding(engine, known_coin(engine, new_address(), 6), wallet, 5_000 * 10**6)
