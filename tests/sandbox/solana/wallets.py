"""Builds multisigs, and wallets with airdrops or changed token accounts, on the local Solana."""

from collections.abc import Sequence
from typing import Any

from solders.instruction import Instruction

from tests.sandbox.solana.pumpswap import Pool
from tick.chains.solana.addresses import (
    TOKEN_PROGRAM,
)
from tick.chains.solana.token_accounts import MULTISIG_SIZE
from tick.sandbox.solana.balances import known_coin, plant_holding
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Coin, instruction, tagged_key
from tick.sandbox.solana.minting import MintExtension, allocate, create_mint
from tick.sandbox.solana.scenarios import on_account

SUPPLY = 10**15
_REVOKE, _SET_AUTHORITY = 5, 6
_OWNER, _CLOSER = 2, 3


def airdrop(
    engine: Engine, wallet: str, *extensions: MintExtension, depth: int = 500 * SOL, **mint: Any
) -> Coin:
    """Send the wallet 1% of a new coin, before any fee. The rest goes into its canonical pool,
    unless `depth` is zero. `mint` is passed to `create_mint`."""
    coin, payer = create_mint(engine, *extensions, supply=SUPPLY, **mint), engine.payer
    engine.send(coin.open_account(wallet, payer), coin.transfer(payer, wallet, SUPPLY // 100))
    if depth:
        Pool(engine, coin, payer, SUPPLY - SUPPLY // 100, depth)
    return coin


def spam(engine: Engine, wallet: str, count: int) -> None:
    """Send the wallet that many different coins, none of which has a market."""
    for _ in range(count):
        plant_holding(engine, known_coin(engine, new_address(), 6), wallet, 5_000 * 10**6)


def revoke(coin: Coin, owner: str) -> Instruction:
    return on_account(coin, owner, bytes([_REVOKE]))


def set_closer(coin: Coin, owner: str, closer: str) -> Instruction:
    return on_account(coin, owner, bytes([_SET_AUTHORITY, _CLOSER]) + tagged_key(closer))


def reassign(coin: Coin, owner: str, to: str) -> Instruction:
    return on_account(coin, owner, bytes([_SET_AUTHORITY, _OWNER]) + tagged_key(to))


def holder(engine: Engine, coin: Coin, amount: int) -> str:
    """Create a wallet that the engine's payer has sent this coin."""
    wallet = engine.fund(new_address(), SOL)
    engine.send(
        coin.open_account(wallet, engine.payer), coin.transfer(engine.payer, wallet, amount)
    )
    return wallet


def create_multisig(
    engine: Engine, needed: int, signers: Sequence[str], program: str = TOKEN_PROGRAM
) -> str:
    address = new_address()
    engine.send(
        allocate(engine, engine.payer, address, program, MULTISIG_SIZE),
        instruction(program, bytes([19, needed]), address, *signers, write=[address]),
    )
    return address
