"""Makes test wallets, and finds the storage slot that gives one a token balance."""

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
    """Return a random address, so that no token can be written to favour Tick's test wallet."""
    return "0x" + secrets.token_hex(20)


@dataclass(frozen=True)
class BalanceLayout:
    """Where a token's `balances` mapping is in storage."""

    style: Literal["solidity", "vyper", "solady"]
    base: int

    def slot(self, holder: str) -> int:
        owner, base = int(holder, 16).to_bytes(32), self.base.to_bytes(32)
        keys = {"solidity": owner + base, "vyper": base + owner, "solady": owner[12:] + base[20:]}
        return int.from_bytes(keccak(keys[self.style]))

    def holding(self, holder: str, amount: int) -> Override:
        """Return the override of the token's storage that gives `holder` this balance."""
        return Override(storage={self.slot(holder): amount})


async def find_balance_layout(snapshot: Snapshot, token: str) -> BalanceLayout | None:
    """Find the layout in one call: write a different marker to each usual slot, and see which one
    `balanceOf` returns. None if the token stores balances elsewhere or computes them."""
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
