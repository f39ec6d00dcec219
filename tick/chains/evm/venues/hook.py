"""A Uniswap v4 hook: code that runs inside a pool's operations."""

from dataclasses import dataclass
from enum import IntFlag


class Permission(IntFlag):
    """The PoolManager reads these from the low bits of the hook's address."""

    AFTER_REMOVE_LIQUIDITY_RETURNS_DELTA = 1 << 0
    AFTER_ADD_LIQUIDITY_RETURNS_DELTA = 1 << 1
    AFTER_SWAP_RETURNS_DELTA = 1 << 2
    BEFORE_SWAP_RETURNS_DELTA = 1 << 3
    AFTER_DONATE = 1 << 4
    BEFORE_DONATE = 1 << 5
    AFTER_SWAP = 1 << 6
    BEFORE_SWAP = 1 << 7
    AFTER_REMOVE_LIQUIDITY = 1 << 8
    BEFORE_REMOVE_LIQUIDITY = 1 << 9
    AFTER_ADD_LIQUIDITY = 1 << 10
    BEFORE_ADD_LIQUIDITY = 1 << 11
    AFTER_INITIALIZE = 1 << 12
    BEFORE_INITIALIZE = 1 << 13


@dataclass(frozen=True)
class Hook:
    address: str
    known: bool
    """It is a configured launchpad's own, whose charges are fixed at the launch."""
    sets_fee: bool
    """The pool's fee is dynamic, so the hook can raise it to the whole amount."""

    @property
    def permissions(self) -> Permission:
        return Permission(int(self.address, 16) & (1 << len(Permission)) - 1)

    @property
    def can_block_swaps(self) -> bool:
        return bool(self.permissions & (Permission.BEFORE_SWAP | Permission.AFTER_SWAP))

    @property
    def can_alter_amounts(self) -> bool:
        deltas = Permission.BEFORE_SWAP_RETURNS_DELTA | Permission.AFTER_SWAP_RETURNS_DELTA
        return self.sets_fee or bool(self.permissions & deltas)
