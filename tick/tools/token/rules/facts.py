"""What a token tool reads, and the facts that its checks are given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Flag, auto
from functools import cached_property
from typing import TYPE_CHECKING, Self

from tick.domain.figure import Source
from tick.domain.history import EarlierLaunch
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.sale import Sale, Tax
from tick.domain.token import NONE_LISTED, ListedTokens, Listing, PinnedAsset, Token
from tick.domain.unread import STILL_READING, Unread
from tick.tools.token.rules.age import Age
from tick.tools.token.rules.ownership import Ownership, ownership_of

if TYPE_CHECKING:
    # These are defined beside the checks, which import this module.
    from tick.tools.launch.rules.insiders import Insiders
    from tick.tools.token.rules.impersonation_check import Originals

FULL_CHECK_TOOLS = ("token_risk", "token_report")
"""The tools that run every core check, and so can give a token LOOKS OK."""


class Scope(Flag):
    SAFETY = auto()
    """The sale, tax and powers, and whose name the token bears."""
    BUNDLE = auto()
    DEV = auto()
    WASH = auto()
    HOLDER_LINKS = auto()
    EARLIER_LAUNCHES = auto()
    VERDICT_ONLY = auto()
    """Skips what could not change the stamp: an old token's launch, and small buyers' funders."""


@dataclass(frozen=True)
class TokenFacts:
    token: Token | Unread
    sale: Sale | Unread
    tax: Tax | Unread
    powers: Powers | Unread
    pinned: PinnedAsset | Unread | None
    """Unread where it calls itself a stock token and the issuer's list could not settle that."""
    liquidity: Liquidity | Unread = STILL_READING
    holders: Holders | Unread = STILL_READING
    originals: Originals | Unread = STILL_READING
    insiders: Insiders | Unread = STILL_READING
    earlier: Sequence[EarlierLaunch] | Unread = STILL_READING
    listing: Listing | None = None
    age: Age | None = None
    is_old: bool = False
    """Proven so, by its age or by being an issuer's asset."""
    volume: tuple[Decimal, Source] | None = None
    """Dollars over the last day."""
    listed: ListedTokens = NONE_LISTED
    """Read only where its name is like another asset's."""
    verdict_only: bool = False
    """Whether the tool skipped the reads that could not change the stamp."""
    chain_titles: Mapping[str, str] = field(default_factory=dict)
    """The display name of each configured chain."""

    @property
    def is_pinned(self) -> bool:
        return isinstance(self.pinned, PinnedAsset)

    @cached_property
    def ownership(self) -> Ownership:
        """Empty where the holders were not read."""
        holders = self.holders
        return Ownership() if isinstance(holders, Unread) else ownership_of(holders, self.liquidity)

    @classmethod
    def nothing(cls, unread: Unread) -> Self:
        return cls(unread, unread, unread, unread, None, unread, unread, unread, unread, unread)
