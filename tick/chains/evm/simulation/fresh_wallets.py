"""Wallets for simulations, and token balances planted in them."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from eth_utils.crypto import keccak

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Override
from tick.chains.evm.snapshot import Snapshot

# OpenZeppelin's upgradeable contracts leave gaps of fifty slots, or use this namespace.
_OPENZEPPELIN = 0x52C63247E1F47DB19D5CE0460030C497F067CA4CEBF71BA98EEADABE20BACE00
_SOLIDITY_SLOTS = (*range(20), 51, 52, 101, 151, 201, 251, _OPENZEPPELIN)
_SOLADY_SEED = 0x87A211A2
# The low bytes stay zero, so that a marker that lands in a mapping of flags sets none.
_MARKER = 1 << 32


def fresh_wallet() -> str:
    """Random, so that no token can be written to treat Tick's wallet well."""
    return "0x" + secrets.token_hex(20)


@dataclass(frozen=True)
class BalanceLayout:
    """Where a token keeps its balances."""

    style: Literal["solidity", "vyper", "solady"]
    base: int

    def slot(self, holder: str) -> int:
        owner, base = int(holder, 16).to_bytes(32), self.base.to_bytes(32)
        keys = {"solidity": owner + base, "vyper": base + owner, "solady": owner[12:] + base[20:]}
        return int.from_bytes(keccak(keys[self.style]))

    def holding(self, holder: str, amount: int) -> Override:
        """The token's override that gives `holder` this balance."""
        return Override(storage={self.slot(holder): amount})


async def find_balance_layout(snapshot: Snapshot, token: str) -> BalanceLayout | None:
    """One call: each usual place gets its own marker, and the balance names the right one.
    None for a token that keeps balances elsewhere, or computes them."""
    holder = fresh_wallet()
    marked = {number * _MARKER: layout for number, layout in enumerate(_usual_layouts(), 1)}
    storage = {layout.slot(holder): marker for marker, layout in marked.items()}
    outcome = await snapshot.call(
        Call(token, erc20.BALANCE_OF(holder)), {token: Override(storage=storage)}
    )
    return marked.get(erc20.BALANCE_OF.result(outcome))


def _usual_layouts() -> Iterator[BalanceLayout]:
    yield from (BalanceLayout("solidity", base) for base in _SOLIDITY_SLOTS)
    yield from (BalanceLayout("vyper", base) for base in range(8))
    yield BalanceLayout("solady", _SOLADY_SEED)
