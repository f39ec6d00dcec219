"""What a wallet has let others do, and who is on a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum, StrEnum, auto

from tick.domain.figure import Source
from tick.domain.unread import Unread


class ApprovalKind(StrEnum):
    ALLOWANCE = "allowance"
    PERMIT2 = "Permit2"
    NFT = "NFT"
    COLLECTION = "NFT collection"
    DELEGATE = "delegate"
    CLOSE = "close authority"
    REASSIGNED = "reassigned account"


class SpenderKind(StrEnum):
    KNOWN = "known"
    CONTRACT = "unknown contract"
    WALLET = "plain wallet"
    UNDEPLOYED = "undeployed"


class Origin(Enum):
    """What shows that the owner made a grant. A token can log and report whatever it likes."""

    OWNER = auto()
    """The owner's own transaction, or a program that demands the owner's signature."""
    CLAIMED = auto()
    """Someone else's transaction, which may have carried the owner's signature."""
    STRANGER = auto()
    UNREAD = auto()


@dataclass(frozen=True)
class Spender:
    address: str
    kind: SpenderKind
    name: str | None = None


@dataclass(frozen=True)
class Approval:
    kind: ApprovalKind
    token: str
    spender: Spender
    origin: Origin
    allowed: int | None
    """In raw units; None for no limit."""
    exposed: int | None
    """How much of the balance the spender can take at this moment; None if the token won't say."""
    held: int | None
    """The balance, which all the grants on it share."""
    account: str | None = None
    """On Solana, the account that has that balance."""
    expires: datetime | None = None
    dormant: bool = False
    """It moves nothing as things stand: Permit2 lacks the token's own allowance, or a close
    authority can take only an empty account's rent."""
    backing: tuple[tuple[str, int], ...] = ()
    """For a pool's shares, the assets and amounts that `exposed` can be redeemed for."""

    @property
    def is_nft(self) -> bool:
        return self.kind in (ApprovalKind.NFT, ApprovalKind.COLLECTION)


@dataclass(frozen=True)
class ApprovalScan:
    source: Source
    live: Sequence[Approval]
    gap: Unread | None = None
    """Why there may be more."""
    cut: int = 0
    """Logged grants that were not looked into."""


@dataclass(frozen=True)
class Stake:
    """A grant, with what is known of its token."""

    grant: Approval
    symbol: str | None = None
    decimals: int | None = None
    usd: Decimal | None = None
    """What is exposed would sell for this; None where it has no price."""
    worthless: bool = False
    """A counterfeit, or unsellable."""


@dataclass(frozen=True)
class PricedApprovals:
    grants: ApprovalScan
    stakes: Sequence[Stake]


@dataclass(frozen=True)
class Delegation:
    """The code that an EIP-7702 wallet runs."""

    source: Source
    target: str
    maker: str | None
    sweeps: bool | Unread
    """Whether coin sent to the wallet leaves in the same transaction."""


@dataclass(frozen=True)
class AddressList:
    title: str
    sanctions: bool
    """As opposed to a list of reported scams."""
    addresses: frozenset[str]
    loaded: datetime
    published: datetime | None


def listing(address: str, lists: Sequence[AddressList | Unread]) -> AddressList | None:
    return next((x for x in lists if isinstance(x, AddressList) and address in x.addresses), None)
