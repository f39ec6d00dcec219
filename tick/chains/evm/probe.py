"""One look at one EVM token. Each fact is read by a module of its own."""

from collections.abc import Collection, Mapping, Sequence
from typing import Self

from tick.chains.evm.balances import read_balances
from tick.chains.evm.head_cache import HeadCache
from tick.chains.evm.history.token_history import read_history, read_history_of, read_launch
from tick.chains.evm.holders import read_holders
from tick.chains.evm.liquidity import read_liquidity
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.powers import read_powers
from tick.chains.evm.simulation.sale import read_sale
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.venue import Venue
from tick.chains.shared_reads import once
from tick.domain.history import History, Launch
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.sale import Sale, Tax
from tick.domain.token import Token
from tick.sources.base import Sources


class EvmProbe(TokenContext):
    scans_transfers = True

    def __init__(
        self, address: str, moment: HeadCache, sources: Sources, venues: Sequence[Venue]
    ) -> None:
        super().__init__(address, moment.chain, sources, moment.node, venues)
        self.moment = moment
        self._users = 1

    @once
    async def snapshot(self) -> Snapshot:
        return await self.moment.snapshot()

    def borrow(self) -> Self:
        """For a further user, who must also close it. Its reads go on until all have."""
        self._users += 1
        return self

    def close(self) -> None:
        self._users = max(0, self._users - 1)
        if not self._users:
            super().close()

    @property
    def method(self) -> str:
        parts = (sentences for _, sentences in sorted(self.methods.items()))
        return " ".join(["Read from the chain's RPC node at one block.", *parts])

    async def token(self) -> Token:
        return await read_metadata(self)

    async def sale(self) -> Sale:
        return (await read_sale(self)).sale

    async def tax(self) -> Tax:
        return (await read_sale(self)).tax

    @once
    async def powers(self) -> Powers:
        return await read_powers(self)

    async def liquidity(self) -> Liquidity:
        return await read_liquidity(self)

    async def holders(self) -> Holders:
        return await read_holders(self)

    async def balances(self, owners: Collection[str]) -> Mapping[str, int]:
        return await read_balances(self, owners)

    async def launch(self) -> Launch:
        return await read_launch(self)

    async def history(self) -> History:
        return await read_history(self)

    async def history_of(self, owners: Collection[str]) -> History:
        return await read_history_of(self, owners)
