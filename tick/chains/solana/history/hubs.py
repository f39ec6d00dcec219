"""Tells a funder that pays the public from one that pays its own wallets."""

from collections.abc import Sequence

from async_lru import alru_cache

from tick.chains.solana.history.decoder import Decoded
from tick.chains.solana.history.scanner import Scanner
from tick.chains.solana.rpc.history import Listed
from tick.domain.history import Trade, Transfer
from tick.sources.hub import Sources

_SAMPLE = 100
# It pays someone new in at least one of this many transactions.
_EVERY = 5
_FEWEST_PAYEES = 3


class Hubs:
    def __init__(self, sources: Sources) -> None:
        self._scanner = sources.client(Scanner)
        self.is_busy = alru_cache(maxsize=10_000, ttl=3600)(self._is_busy)
        self._opening = alru_cache(maxsize=10_000, ttl=30)(self._list)

    def has_listed(self, funder: str) -> bool:
        return self._opening.cache_contains(funder)

    async def known_opening(self, funder: str) -> Sequence[Listed] | None:
        """Its first transaction, if asking whether it is busy has just shown it."""
        return await self._opening(funder) if self.has_listed(funder) else None

    async def _list(self, funder: str) -> Sequence[Listed] | None:
        listing = await self._scanner.listing(funder)
        return listing.successes[-1:] if listing.whole else None

    async def _is_busy(self, funder: str) -> bool:
        """It takes a thousand transactions or more, far beyond a bundler's needs, and many payees
        among the latest, which a trading bot with as many does not have."""
        if await self._opening(funder) is not None:
            return False
        latest = (await self._scanner.newest(funder, _SAMPLE)).transactions
        # Anyone can send it dust, so only its own doings are counted.
        own = [payees for each in latest if (payees := _payees(funder, each)) is not None]
        return len(set().union(*own)) >= max(_FEWEST_PAYEES, len(own) // _EVERY)


def _payees(funder: str, transaction: Decoded) -> set[str] | None:
    """None if it neither paid nor traded. What goes with a trade is a fee or a tip."""
    events = [event for each in transaction.events.values() for event in each]
    if any(isinstance(event, Trade) and event.trader == funder for event in events):
        return set()
    paid = (event for event in events if isinstance(event, Transfer) and event.sender == funder)
    return {event.recipient for event in paid if event.recipient} or None
