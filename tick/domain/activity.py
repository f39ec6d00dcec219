"""What a wallet sent and received. Amounts are raw units and times are Unix seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, StrEnum, auto

from tick.domain.figure import Source
from tick.domain.history import ChainEvent
from tick.domain.unread import Unread

TOO_ACTIVE = Unread("the wallet has more activity than one check reads", "Check it elsewhere too.")


@dataclass(frozen=True, slots=True)
class WalletTransfer:
    asset: str
    """A token's address, or NATIVE. Wrapped SOL counts as NATIVE; a wrapped EVM coin does not.
    Any token can claim any move, so only its price says whether one was money."""
    amount: int
    """Zero for the empty transfers that address poisoners make."""
    is_inflow: bool
    counterparty: str | None
    """An owner, never a token account. None for a mint, a burn or a payer that is not shown."""
    is_trade: bool = False
    """Part of a swap, a wrap or a liquidity change, and no payment."""

    @property
    def gain(self) -> int:
        return self.amount if self.is_inflow else -self.amount


def is_swap(legs: Sequence[WalletTransfer]) -> bool:
    """Something came, something went, and they are not all one asset."""
    moved = [leg for leg in legs if leg.amount]
    return len({leg.is_inflow for leg in moved}) > 1 and len({leg.asset for leg in moved}) > 1


@dataclass(frozen=True, slots=True)
class WalletTransaction(ChainEvent):
    """One successful transaction, as it touched the wallet. Network fees and rent are left out.
    `transaction` is empty for coin that arrived in a block with no transaction to show for it."""

    legs: Sequence[WalletTransfer]
    signer: str | None
    """The wallet itself wherever it signed or authorized the transaction; else who sent it.
    Always known where a leg takes something out, and otherwise None if it was not looked up."""


class PartyKind(StrEnum):
    EXCHANGE = "exchange"
    BUSY = "busy wallet"
    """It deals with the public, as an unlisted exchange or a bridge's relayer does."""
    CONTRACT = "contract"
    FRESH = "fresh wallet"
    WALLET = "wallet"

    @property
    def is_service(self) -> bool:
        return self not in (PartyKind.FRESH, PartyKind.WALLET)


class TransferKind(Flag):
    TOKENS_IN = auto()
    TOKENS_OUT = auto()
    COIN_IN = auto()
    COIN_OUT = auto()
    TOKENS = TOKENS_IN | TOKENS_OUT
    COIN = COIN_IN | COIN_OUT
    OUT = TOKENS_OUT | COIN_OUT
    ALL = TOKENS | COIN


@dataclass(frozen=True)
class Gap:
    """Up to the time `until`, some of this part may be missing."""

    part: TransferKind
    until: int
    unread: Unread


@dataclass(frozen=True)
class Activity:
    wallet: str
    source: Source
    now: int
    """The head block's time."""
    since: int
    """The start of the window asked for; zero for the wallet's whole life."""
    transactions: Sequence[WalletTransaction]
    """Oldest first, with what is known from inside the gaps."""
    gaps: Sequence[Gap] = ()
    """None at all means that the whole window was read. NFTs are never read on EVM chains."""
    runs_code: bool = False
    """A program or a delegate can act for it, so another's signature proves no theft."""

    def gap_in(self, part: TransferKind = TransferKind.ALL) -> Gap | None:
        """The one that reaches nearest to now."""
        gaps = (gap for gap in self.gaps if gap.part & part)
        return max(gaps, key=lambda gap: gap.until, default=None)
