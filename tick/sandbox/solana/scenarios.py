"""Builds wallets that have a delegate on a token account."""

import struct

from solders.instruction import Instruction

from tick.chains.solana.addresses import USDC
from tick.sandbox.solana.balances import known_coin
from tick.sandbox.solana.builder import SolanaLaunchBuilder
from tick.sandbox.solana.engine import Engine, new_address
from tick.sandbox.solana.instructions import Coin, instruction

_APPROVE = 4
UNLIMITED = 2**64 - 1


def approve(coin: Coin, owner: str, delegate: str, amount: int = UNLIMITED) -> Instruction:
    return on_account(coin, owner, struct.pack("<BQ", _APPROVE, amount), delegate)


def delegated_wallet(engine: Engine) -> str:
    """Create a wallet whose USDC account has a stranger as its delegate."""
    wallet = SolanaLaunchBuilder(engine).wallet(stablecoin=True)
    engine.send(approve(known_coin(engine, USDC, 6), wallet, new_address()), payer=wallet)
    return wallet


def on_account(coin: Coin, owner: str, data: bytes, *others: str) -> Instruction:
    account = coin.account_of(owner)
    return instruction(coin.program, data, account, *others, owner, write=[account], sign=[owner])
