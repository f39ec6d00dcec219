"""Reads one token's facts through the chain's `TokenProbe`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeVar

from tick.domain.figure import METHOD, Source
from tick.domain.history import EarlierLaunch, History, Launch
from tick.domain.holders import NO_SUPPLY, HolderKind, Holders
from tick.domain.power import PowerKind, Powers, gravest
from tick.domain.sale import SizedTrade
from tick.domain.token import NONE_LISTED, ListedTokens, Listing, PinnedAsset, Token
from tick.domain.unread import STILL_READING, Unread
from tick.sources.dexscreener import DexScreener
from tick.sources.limiter import Priority
from tick.sources.scheduler import scheduled
from tick.tools.declaration import Context
from tick.tools.launch.reading import read_earlier_launches, read_insiders, untraced_wash
from tick.tools.launch.rules.insiders import NOT_ASKED, Insiders
from tick.tools.shared.locate import TokenLocation
from tick.tools.shared.stocks import has_list, issuer_on, official_stock, shipped_stocks
from tick.tools.token.reference_assets import (
    configured_reference_assets,
    read_listed,
    read_reference_assets,
)
from tick.tools.token.rules.age import YOUNG_SECONDS, Age, age_of, opened_recently
from tick.tools.token.rules.facts import Scope, TokenFacts
from tick.tools.token.rules.impersonation_check import ReferenceAssets, claimed_issuer, original_of
from tick.tools.token.rules.locks import with_locks
from tick.tools.token.rules.ownership import large_contracts, with_markets
from tick.tools.token.trade_size import TradeSize
from tick.tools.token.volume import day_volume

T = TypeVar("T")
_LOCKS_PART, _HISTORY_PART = 0.7, 0.4
_SLOW_POWERS_SECONDS = 0.3
_NO_LIST = Unread(
    "it calls itself a stock token, and the issuer's list is switched off",
    "Compare the address with the issuer's own list.",
)


class TokenReading:
    """The reads that `scope` needs. They all start at once, and the sale has priority."""

    def __init__(
        self, context: Context, location: TokenLocation, scope: Scope, size: TradeSize | None = None
    ) -> None:
        self._sources, self._deadline, self._scope = context.sources, context.deadline, scope
        self._reader = context.chains.reader(location.chain)
        self._chain, self._address = self._reader.chain, location.token
        self.probe = probe = self._reader.probe(location.token)
        self._tasks: list[asyncio.Task[Any]] = []
        self._is_new_market = False
        with_safety = Scope.SAFETY in scope
        self._pinned = self._chain.pinned_asset(location.token)
        with_past = not (self._pinned and Scope.VERDICT_ONLY in self._scope)
        with scheduled(priority=Priority.SALE):
            self._sale = self._read(probe.sale, with_safety)
            self._sized = self._start(self._sized_trade(size, context)) if size else None
        self._token = self._read(probe.token)
        self._tax = self._read(probe.tax, with_safety)
        self._powers = self._read(probe.powers, with_safety)
        self._asset = self._read(self._issuers_asset)
        self._liquidity = self._read(probe.liquidity)
        self._holders = self._start(self._classified_holders())
        self._listing = self._read(self._own_listing)
        self._launch = self._read(probe.launch, with_past)
        self._history = self._read(probe.history, with_past)

    async def facts(self, on_early: Callable[[TokenFacts], None]) -> TokenFacts:
        """Wait for every read. `on_early` gets the sale, tax and powers if they finish first, and
        before that the sale and tax, if the powers are slow."""
        try:
            originals, insiders = self._start(self._originals()), self._start(self._insiders())
            earlier, volume = self._start(self._earlier()), self._start(self._volume())
            listed = self._start(self._listed(originals))
            standing = self._start(self._with_standing_powers())
            traded = await self._token, await self._sale, await self._tax
            await asyncio.wait([self._powers], timeout=_SLOW_POWERS_SECONDS)
            if not self._powers.done():
                on_early(self._with_finished_reads(TokenFacts(*traded, STILL_READING, pinned=None)))
            powers = await self._powers
            if Scope.SAFETY in self._scope and not all(task.done() for task in self._tasks):
                on_early(self._with_finished_reads(TokenFacts(*traded, powers, pinned=None)))
            await asyncio.wait([self._asset, self._listing, *filter(None, [self._sized])])
            facts = TokenFacts(
                *traded,
                await standing,
                pinned=None,
                liquidity=await self._liquidity,
                holders=await self._holders,
                originals=await originals,
                insiders=await insiders,
                earlier=await earlier,
                volume=await volume,
                listed=await listed,
            )
            return self._with_finished_reads(await self._with_old_wash(facts))
        finally:
            for task in self._tasks:
                task.cancel()
            self.probe.close()

    async def _sized_trade(self, size: TradeSize, context: Context) -> SizedTrade | Unread:
        usd = await size.usd(context, self._chain, self._liquidity)
        return (
            usd
            if isinstance(usd, Unread)
            else await self._deadline.read(self.probe.sized_trade(usd))
        )

    async def _with_standing_powers(self) -> Powers | Unread:
        """Add the powers that need the launch, for which the first verdict does not wait."""
        if self._pinned or Scope.SAFETY not in self._scope:
            return await self._powers
        if not (Scope.VERDICT_ONLY in self._scope and await self._proves_old()):
            await asyncio.wait([self._launch])
        launch = each if isinstance(each := _result(self._launch), Launch) else None
        standing = await self._deadline.read(self.probe.standing_powers(launch))
        if isinstance(powers := await self._powers, Unread):
            return powers
        if isinstance(standing, Unread):
            return replace(powers, unread={PowerKind.SEIZE: standing, **powers.unread})
        return replace(powers, found=gravest([*powers.found, *standing]))

    async def _with_old_wash(self, facts: TokenFacts) -> TokenFacts:
        """Look for wash trading in an old token's history, if that has been read by now."""
        token, history = facts.token, _result(self._history)
        skipped = facts.insiders is NOT_ASKED and self._pinned_status() is None
        if not (skipped and isinstance(history, History) and isinstance(token, Token)):
            return facts
        wash = await asyncio.to_thread(untraced_wash, token.supply or 0, history, facts.holders)
        return replace(facts, old_wash=wash)

    def _with_finished_reads(self, facts: TokenFacts) -> TokenFacts:
        listing = _result(self._listing)
        return replace(
            facts,
            pinned=self._pinned_status(),
            listing=listing if isinstance(listing, Listing) else None,
            sized_trade=_result(self._sized) if self._sized else None,
            age=self._age(),
            is_old=self._is_old() and not self._is_new_market,
            verdict_only=Scope.VERDICT_ONLY in self._scope,
            chain_titles={name: each.title for name, each in self._sources.settings.chains.items()},
        )

    def _pinned_status(self) -> PinnedAsset | Unread | None:
        """Return the issuer's asset that the token is, or Unread if a failed list leaves that
        open."""
        stock, token = _result(self._asset), _result(self._token)
        issuer = issuer_on(self._chain)
        if isinstance(stock, PinnedAsset):
            return stock
        if isinstance(token, Unread) or token.name is None:
            return stock if issuer and has_list(self._sources, self._chain) else None
        if issuer is None or claimed_issuer(token.name) is not issuer:
            return None
        # Where a list ships with Tick, it and the form of the address settle most cases.
        known = has_list(self._sources, self._chain) or shipped_stocks(self._chain)
        return stock if known else _NO_LIST

    def _age(self) -> Age | None:
        traces = map(_result, (self._launch, self._history, self._listing, self._liquidity))
        return age_of(*self._head(), *traces)

    def _is_old(self) -> bool:
        age = self._age()
        aged = age is not None and age.seconds >= YOUNG_SECONDS
        return aged or isinstance(_result(self._asset), PinnedAsset)

    def _head(self) -> tuple[Source, int]:
        """Return the head block's source and time, from which ages and windows are counted."""
        read = (_result(task) for task in (self._token, self._history))
        for source in (each.source for each in read if isinstance(each, Token | History)):
            if source.time:
                return source, int(source.time.timestamp())
        return METHOD, int(time.time())

    async def _issuers_asset(self) -> PinnedAsset | None:
        if self._pinned:
            return self._pinned
        token = await asyncio.shield(self._token)
        symbol = token.symbol if isinstance(token, Token) else None
        return await official_stock(self._sources, self._chain, self._address, symbol)

    async def _classified_holders(self) -> Holders | Unread:
        """Read the holders with their locks, and mark the contracts that may be unknown markets."""
        holders = await self._deadline.read(self.probe.holders())
        if isinstance(holders, Unread):
            return holders
        contracts = [each for each in holders.largest if each.kind is HolderKind.CONTRACT]
        if contracts and not self._pinned:
            # Where the locks are not read in time, their tokens count in full.
            locks = await self._deadline.part(_LOCKS_PART).read(self.probe.locks(contracts))
            holders = holders if isinstance(locks, Unread) else with_locks(holders, locks)
        if not large_contracts(holders):
            return holders
        return await asyncio.to_thread(with_markets, holders, await self._history)

    async def _own_listing(self) -> Listing | None:
        index = self._sources.client(DexScreener)
        return await index.listing(self._chain, self._address) if index.available else None

    async def _originals(self) -> ReferenceAssets | Unread:
        if self._pinned or Scope.SAFETY not in self._scope:
            return NOT_ASKED
        token = await self._token
        if isinstance(token, Unread):
            return token
        return await read_reference_assets(
            self._sources, self._reader, token.symbol, self._deadline
        )

    async def _listed(self, originals: Awaitable[ReferenceAssets | Unread]) -> ListedTokens:
        """Read the token lists, only if the token's name would otherwise be flagged."""
        token = await self._token
        if self._pinned or Scope.SAFETY not in self._scope or isinstance(token, Unread):
            return NONE_LISTED
        # Compare with the configured assets first, so that a copy of one waits for no slow index.
        known = configured_reference_assets(self._sources.settings)
        if not original_of(token, None, Decimal(0), known):
            others, asset, listing = await originals, await self._asset, await self._listing
            if isinstance(others, Unread) or isinstance(asset, PinnedAsset):
                return NONE_LISTED
            # The chain's own data could only make it older or deeper, which adds no finding.
            own = listing if isinstance(listing, Listing) else None
            since, usd = (own.since, own.liquidity_usd) if own else (None, None)
            if not original_of(token, since, usd or Decimal(0), others):
                return NONE_LISTED
        return await read_listed(self._sources, {token.chain: [token.address]}, self._deadline)

    async def _insiders(self) -> Insiders | Unread:
        token = await self._token
        if Scope.VERDICT_ONLY not in self._scope:
            await self._history
        is_past = await self._proves_old() and not await self._opened_recently()
        if is_past and Scope.VERDICT_ONLY in self._scope:
            return NOT_ASKED
        launch, history = await self._launch, await self._history
        if isinstance(token, Unread):
            return token
        if not token.supply:
            return NO_SUPPLY
        if isinstance(history, Unread):
            # The dev's own events and the holders' funders may still be readable.
            history = History(token.source, (), (0, self._head()[1]), history)
        return await read_insiders(
            self._reader,
            self.probe,
            self._scope,
            self._deadline,
            supply=token.supply,
            launch=launch,
            history=history,
            holders=self._holders,
        )

    async def _proves_old(self) -> bool:
        """Wait until any read proves the token old, or the launch is read, or all reads end."""
        proofs: set[asyncio.Task[Any]] = {self._asset, self._listing, self._launch, self._history}
        proofs.add(self._liquidity)
        while proofs and not self._is_old() and not isinstance(_result(self._launch), Launch):
            _, proofs = await asyncio.wait(proofs, return_when=asyncio.FIRST_COMPLETED)
        return self._is_old()

    async def _opened_recently(self) -> bool:
        if isinstance(await self._asset, PinnedAsset):
            return False
        listing = await self._listing
        listed = listing.since if isinstance(listing, Listing) else None
        # A history that is slow to read is long, which an index's old date then explains.
        is_old = listed and self._head()[1] - listed >= YOUNG_SECONDS
        seconds = self._deadline.part(_HISTORY_PART).seconds_left if is_old else None
        await asyncio.wait([self._history], timeout=seconds)
        history = _result(self._history)
        self._is_new_market = isinstance(history, History) and await asyncio.to_thread(
            opened_recently, history, self._head()[1]
        )
        return self._is_new_market

    async def _earlier(self) -> Sequence[EarlierLaunch] | Unread:
        if Scope.EARLIER_LAUNCHES not in self._scope:
            return NOT_ASKED
        launch = await self._launch
        if isinstance(launch, Unread):
            return launch
        return await read_earlier_launches(self._reader, launch, self._deadline)

    async def _volume(self) -> tuple[Decimal, Source] | None:
        listing = await self._listing
        if isinstance(listing, Listing) and listing.volume_usd is not None:
            return listing.volume_usd, listing.source
        history = await self._history
        if isinstance(history, Unread):
            return None
        if self._chain.requests_per_second:
            # Under a rate limit, pricing the volume would delay the sale.
            await self._sale
        reading = day_volume(self._sources, self._reader, history, self._head()[1])
        volume = await self._deadline.read(reading)
        return (volume, history.source) if isinstance(volume, Decimal) else None

    def _read(
        self, read: Callable[[], Awaitable[T]], wanted: bool = True
    ) -> asyncio.Task[T | Unread]:
        """Start a read under the deadline. A read that fails or is not wanted gives Unread."""

        async def guarded() -> T | Unread:
            return await self._deadline.read(read()) if wanted else NOT_ASKED

        return self._start(guarded())

    def _start(self, reading: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(reading)
        self._tasks.append(task)
        return task


def _result(task: asyncio.Task[T]) -> T | Unread:
    return task.result() if task.done() else STILL_READING
