"""Who owns a token's supply. Amounts are raw units."""

from dataclasses import dataclass
from enum import StrEnum

from tick.domain.figure import Source
from tick.domain.unread import Unread


class HolderKind(StrEnum):
    WALLET = "wallet"
    CONTRACT = "contract"
    """Any contract or program account that is none of the kinds below. It counts as an owner."""
    POOL = "pool"
    """A pool, its vault, or a launch curve."""
    BURN = "burn"
    LOCKER = "locker"
    EXCHANGE = "exchange"

    @property
    def is_owner(self) -> bool:
        return self in (HolderKind.WALLET, HolderKind.CONTRACT)


@dataclass(frozen=True, slots=True)
class Holder:
    address: str
    """The owner, with all its token accounts summed."""
    balance: int
    kind: HolderKind
    frozen: bool = False


@dataclass(frozen=True)
class Holders:
    source: Source
    supply: int
    largest: tuple[Holder, ...]
    """Largest first, of every kind."""
    unseen: int
    """Supply that is in none of `largest`."""
    unseen_each: int
    """The most that any one owner can hold of `unseen`: all of it, if the scan had no order."""
    count: int | None = None
    """Of all owners, where every one was counted."""
    unread: Unread | None = None
    """Why the scan left `unseen` untraced, and what would trace it."""
