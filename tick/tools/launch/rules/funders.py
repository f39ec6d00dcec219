"""Applies the shared funding graph to a launch, where dust and late funding make no link."""

from collections.abc import Iterator

from tick.domain.history import Funding
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.tools.launch.rules.record import DUST_USD, LaunchRecord
from tick.tools.shared.rules.funding_graph import FundingGraph, LinkReason, WalletLink

_DUST_ONLY = Unread("only dust was found where a wallet's funding should be", "Check it elsewhere.")
BEYOND_BUDGET = Unread(
    "Tick traces the funders of only the largest wallets", "Treat the others as unchecked."
)


class _LaunchFunding(FundingGraph):
    """The funding graph with the dev as its insider."""

    def __init__(self, record: LaunchRecord) -> None:
        super().__init__(record.funding, BEYOND_BUDGET, frozenset(filter(None, [record.dev])))
        self._record = record

    def is_hub(self, funding: Funding) -> bool:
        """The dev is never a hub, and a pool, a locker or the like always is."""
        if funding.funder == self._record.dev:
            return False
        return not self._record.kind(funding.funder).is_owner or super().is_hub(funding)


def funding_links(record: LaunchRecord) -> Iterator[WalletLink]:
    """Yield a link from each funder to its wallet. Funders' own links give the second hop."""
    for wallet, funding in record.funding.items():
        if isinstance(funding, Funding) and is_link(record, funding):
            native = funding.asset == NATIVE
            reason = LinkReason.COIN_FUNDING if native else LinkReason.STABLECOIN_FUNDING
            yield WalletLink(funding.funder, wallet, reason)


def funding_hubs(record: LaunchRecord) -> set[str]:
    """Return the funders that are hubs."""
    fundings = (each for each in record.funding.values() if isinstance(each, Funding))
    return {funding.funder for funding in fundings if _LaunchFunding(record).is_hub(funding)}


def why_untraced(record: LaunchRecord, wallet: str) -> Unread | None:
    """Return why the wallet's funding is unknown, or None if the trail was read to its end."""
    if isinstance(funding := record.funding.get(wallet), Funding):
        if _is_dust(funding):
            return _DUST_ONLY
        if funding.funder == record.dev:
            return None
    return _LaunchFunding(record).why_untraced(wallet)


def is_link(record: LaunchRecord, funding: Funding) -> bool:
    """Return whether this funding is evidence that the funder owns the wallet."""
    # A wallet that traded on a sponsor's fees can be given its first money by anyone, later.
    first_trade = record.activity.first_trade.get(funding.wallet)
    late = first_trade is not None and first_trade.block < funding.block
    return not (late or _is_dust(funding) or _LaunchFunding(record).is_hub(funding))


def _is_dust(funding: Funding) -> bool:
    return funding.usd is not None and funding.usd < DUST_USD
