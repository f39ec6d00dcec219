"""Traces where wallets got their first money, two hops back, asking about each wallet once."""

from collections import Counter
from collections.abc import Iterable

from tick.chains.base import ChainReader
from tick.domain.history import Funding
from tick.domain.unread import Unread
from tick.sources.deadline import Deadline

# What the quickest way can need under a free plan's rate. A verdict has none to spare.
_TRACE_SECONDS = 14


class FunderTrace:
    def __init__(self, reader: ChainReader, deadline: Deadline) -> None:
        self.funding: dict[str, Funding | Unread | None] = {}
        self._reader = reader
        self._deadline = deadline
        self._asked: set[str] = set()

    async def trace(self, wallets: Iterable[str]) -> None:
        fundings = await self.hop(wallets)
        paid = Counter(each.funder for each in fundings)
        # A busy funder matters only as the dev's distributor, which pays more than one.
        await self.hop(
            each.funder
            for each in fundings
            if not each.funder_is_exchange and (paid[each.funder] > 1 or not each.funder_is_busy)
        )

    async def hop(self, wallets: Iterable[str]) -> list[Funding]:
        named = list(dict.fromkeys(wallets))
        if new := [wallet for wallet in named if wallet not in self._asked]:
            self._asked.update(new)
            spare = max(0, self._deadline.seconds_left - _TRACE_SECONDS)
            read = await self._deadline.read(self._reader.funding(new, spare))
            self.funding |= dict.fromkeys(new, read) if isinstance(read, Unread) else read
        return [each for each in map(self.funding.get, named) if isinstance(each, Funding)]
