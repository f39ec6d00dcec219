"""Wallets that have let another at their token accounts."""

import struct

from solders.instruction import Instruction

from tick.chains.solana.addresses import USDC
from tick.sandbox.solana.balances import known_coin
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Coin, instruction, tagged_key
from tick.sandbox.solana.stage import SolanaStage

UNLIMITED = 2**64 - 1
_APPROVE, _REVOKE, _SET_AUTHORITY = 4, 5, 6
_OWNER, _CLOSER = 2, 3


def approve(coin: Coin, owner: str, delegate: str, amount: int = UNLIMITED) -> Instruction:
    return _on_account(coin, owner, struct.pack("<BQ", _APPROVE, amount), delegate)


def revoke(coin: Coin, owner: str) -> Instruction:
    return _on_account(coin, owner, bytes([_REVOKE]))


def set_closer(coin: Coin, owner: str, closer: str) -> Instruction:
    return _on_account(coin, owner, bytes([_SET_AUTHORITY, _CLOSER]) + tagged_key(closer))


def reassign(coin: Coin, owner: str, to: str) -> Instruction:
    return _on_account(coin, owner, bytes([_SET_AUTHORITY, _OWNER]) + tagged_key(to))


def holder(engine: Engine, coin: Coin, amount: int) -> str:
    """A wallet that the engine's payer has sent this coin."""
    wallet = engine.fund(new_address(), SOL)
    engine.send(
        coin.open_account(wallet, engine.payer), coin.transfer(engine.payer, wallet, amount)
    )
    return wallet


def exposed_wallet(engine: Engine) -> str:
    """It has made a stranger the delegate of its dollars."""
    wallet = SolanaStage(engine).wallet(stablecoin=True)
    engine.send(approve(known_coin(engine, USDC, 6), wallet, new_address()), payer=wallet)
    return wallet


def _on_account(coin: Coin, owner: str, data: bytes, *others: str) -> Instruction:
    account = coin.account_of(owner)
    return instruction(coin.program, data, account, *others, owner, write=[account], sign=[owner])
