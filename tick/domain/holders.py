"""Who owns a token's supply. Amounts are raw units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from tick.domain.figure import Source
from tick.domain.liquidity import Stake
from tick.domain.unread import Unread

NO_SUPPLY = Unread("the token reports no supply", "Check again once it has one.")
OVERSTATED = Unread(
    "the token reports balances that add up to more than its supply", "Treat it as unchecked."
)
_ROUND_TRIPPERS = 3


class HolderKind(StrEnum):
    WALLET = "wallet"
    CONTRACT = "contract"
    """Any contract or program account that is none of the kinds below. It counts as an owner."""
    POOL = "pool"
    """A pool, its vault, or a launch curve."""
    MARKET = "possible market"
    """A contract that may be a pool or a curve which Tick does not read, or else an owner."""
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
class PooledSupply:
    pool: str | None
    """None for what a pool or a vault holds in no position that was found."""
    tokens: int
    stakes: Sequence[Stake] = ()
    """Weighed by the token alone. What they fall short of the whole was not read."""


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
    pooled: Sequence[PooledSupply] | None = None
    """None where the liquidity's own reserves and stakes tell who can withdraw the token."""


def is_traded_with(contract: str, moves: Iterable[tuple[str | None, str | None]]) -> bool:
    """Several wallets got tokens from it and then gave some back; stakers pay in first.
    `moves` are senders and recipients, in the chain's order."""
    got_first: dict[str, bool] = {}
    round_trippers = set()
    for sender, recipient in moves:
        if sender == contract and recipient:
            got_first.setdefault(recipient, True)
        elif recipient == contract and sender and got_first.setdefault(sender, False):
            round_trippers.add(sender)
    return len(round_trippers) >= _ROUND_TRIPPERS
