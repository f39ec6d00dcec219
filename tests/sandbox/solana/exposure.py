"""Wallets that have let another at their token accounts."""

from solders.instruction import Instruction

from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Coin, tagged_key
from tick.sandbox.solana.scenarios import on_account

_REVOKE, _SET_AUTHORITY = 5, 6
_OWNER, _CLOSER = 2, 3


def revoke(coin: Coin, owner: str) -> Instruction:
    return on_account(coin, owner, bytes([_REVOKE]))


def set_closer(coin: Coin, owner: str, closer: str) -> Instruction:
    return on_account(coin, owner, bytes([_SET_AUTHORITY, _CLOSER]) + tagged_key(closer))


def reassign(coin: Coin, owner: str, to: str) -> Instruction:
    return on_account(coin, owner, bytes([_SET_AUTHORITY, _OWNER]) + tagged_key(to))


def holder(engine: Engine, coin: Coin, amount: int) -> str:
    """A wallet that the engine's payer has sent this coin."""
    wallet = engine.fund(new_address(), SOL)
    engine.send(
        coin.open_account(wallet, engine.payer), coin.transfer(engine.payer, wallet, amount)
    )
    return wallet
