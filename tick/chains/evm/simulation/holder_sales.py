"""Sales as the token's real holders, since a trap may bar each buyer only afterwards."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median_high

from tick.chains.evm.simulation import trade
from tick.chains.evm.simulation.backend import SimulationBackend
from tick.chains.evm.simulation.holder_sample import Buyer
from tick.chains.evm.simulation.trade import Exit, Position
from tick.chains.evm.venues.venue import Pool
from tick.chains.spread import spread
from tick.domain.figure import Source
from tick.domain.sale import HoldersTried

_SAMPLE = 8
# A holder with less than this part of the trial's tokens may fail for rounding alone.
_DUST = 1_000
# No honest rebase takes nine tenths of a recent buyer's balance.
_VANISHED = 10
# Percentage points, beyond the usual test's, that a holder fails to sell or pays in tax.
_MUCH_WORSE = 50


@dataclass(frozen=True)
class HolderSales:
    exits: dict[str, Exit]
    emptied: Sequence[str]

    def tried(self, source: Source, usual: Exit | None) -> HoldersTried:
        blocked = [holder for holder, sold in self.exits.items() if _blocked(sold, usual)]
        failed = [*self.emptied, *blocked]
        return HoldersTried(
            source,
            tried=len(self.exits) + len(self.emptied),
            failed=len(failed),
            emptied=len(self.emptied),
            example=next(iter(failed), None),
        )

    @property
    def tax(self) -> Decimal | None:
        """Of the typical holder, and of none where too few sold to tell a bot's from the rest."""
        rates = [sold.tax for sold in self.exits.values() if sold.tax is not None]
        return median_high(rates) if len(rates) > 2 else min(rates, default=None)


def sample_of(buyers: Sequence[Buyer], tokens: int) -> Sequence[Buyer]:
    return spread([each for each in buyers if _stake(each) * _DUST >= tokens], _SAMPLE)


async def sell_as_holders(
    bench: SimulationBackend,
    pool: Pool,
    buyers: Sequence[Buyer],
    tokens: int,
    seconds: int = trade.HOLD_SECONDS,
) -> HolderSales:
    """Each sells at most `tokens`, and no more than the pool can pay for, so that neither a limit
    on size nor an unfunded pool blocks anyone."""
    tokens = min(tokens * 3 // 4, int(pool.backing / pool.price / 2))
    sample = sample_of(buyers, tokens) if tokens else ()
    holders = [buyer for buyer in sample if not _emptied(buyer)]
    positions = (Position(bench, pool, each.address, min(each.balance, tokens)) for each in holders)
    exits = await asyncio.gather(*(trade.sell(position, seconds) for position in positions))
    return HolderSales(
        {holder.address: sold for holder, sold in zip(holders, exits, strict=True)},
        [buyer.address for buyer in sample if _emptied(buyer)],
    )


def _emptied(buyer: Buyer) -> bool:
    return buyer.balance * _VANISHED < buyer.due


def _stake(buyer: Buyer) -> int:
    return max(buyer.balance, buyer.due)


def _blocked(sold: Exit, usual: Exit | None) -> bool:
    if not sold.parted_with or usual is None:
        return not sold.parted_with
    dust_only = sold.sold_share * 10 < usual.sold_share
    return dust_only or (sold.tax or 0) - (usual.tax or 0) >= _MUCH_WORSE
