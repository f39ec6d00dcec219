"""One way to a chain's stablecoin moves, on either family."""

from collections.abc import Collection, Sequence
from typing import Protocol

from tick.config.chain import Chain
from tick.domain.seller import Sales, StablecoinTransfer, Statement
from tick.domain.unread import UnreadableError
from tick.sources import deadline as clock
from tick.sources.base import Sources
from tick.sources.deadline import Deadline


class Dollars(Protocol):
    """Each read gives what it has by `end`, on the loop's clock, and says what it lacks."""

    def is_exchange(self, address: str) -> bool: ...

    async def sales(self, seller: str, end: float) -> Sales: ...

    async def payouts(self, wallet: str, end: float) -> Statement:
        """One wallet's outflow, read as thoroughly as the chain allows."""

    async def outflows(
        self, quiet: Sequence[str], busy: Sequence[str], end: float
    ) -> dict[str, Statement]:
        """Of a busy wallet a sample will do."""

    async def inflows(
        self, wallets: Sequence[str], coins: Collection[str], end: float
    ) -> dict[str, Statement]: ...

    async def origin(self, move: StablecoinTransfer) -> str | None:
        """Whose money it was, whatever contract passed it on. None for a mint or a pool."""


async def open_dollars(chain: Chain, sources: Sources) -> Dollars:
    if not chain.stablecoins:
        raise UnreadableError(
            "no stablecoin is configured for the chain", "The operator can name its stablecoins."
        )
    if chain.family == "solana":
        from tick.chains.solana.wallet.stablecoin_transfers import SolanaDollars

        return await SolanaDollars.open(chain, sources)
    from tick.chains.evm.history.client import history_client
    from tick.chains.evm.wallet.stablecoin_transfers import EvmDollars

    return await EvmDollars.open(history_client(sources, chain))


def after_part(deadline: Deadline, part: float) -> float:
    """When this part of the time left is over, on the loop's clock."""
    return clock.now() + deadline.seconds_left * part
