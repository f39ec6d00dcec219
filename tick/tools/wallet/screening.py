"""Gives each of a wallet's assets a cheap first price, and marks counterfeits as worthless.

The price comes from the chain's most common venues or from a market index. `prices.py` then refines
it for the largest holdings.
"""

import asyncio
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from tick.chains.base import Appraiser
from tick.chains.registry import Chains
from tick.chains.shared_reads import SharedReads
from tick.config.chain import Chain
from tick.domain.holding import (
    TOO_MANY_TOKENS,
    Appraisal,
    ListedPrice,
    Price,
    PriceBasis,
    PriceResult,
    Worthless,
)
from tick.domain.quote import NATIVE, Asset
from tick.domain.token import NONE_LISTED, ListedTokens, PinnedAsset, Token
from tick.domain.unread import Unread
from tick.sources.base import Sources
from tick.sources.deadline import Deadline, read_in_time
from tick.sources.dexscreener import TOKENS_PER_CALL, DexScreener
from tick.sources.token_lists import MINTS_PER_LOOKUP
from tick.tools.shared.quotes import AssetReader
from tick.tools.shared.stocks import stock_at
from tick.tools.token.reference_assets import read_listed, read_reference_assets
from tick.tools.token.rules.impersonation_check import (
    Original,
    ReferenceAssets,
    original_of,
    protected_names,
)
from tick.tools.token.rules.names import folded

_INDEX_SHARE = 0.4
_MAX_INDEX_CALLS, _INDEX_CALLS_CONCURRENCY = 20, 5
_MAX_DECIMALS = 60
# An index lags behind the chain, so its price wins only if its pool is this many times deeper.
_INDEX_DEPTH_RATIO = 10


class CounterfeitFinder:
    """Finds, quickly enough for thousands of tokens, those that bear a real asset's name."""

    def __init__(self, originals: ReferenceAssets) -> None:
        self._originals = originals
        assets = [*(asset for _, asset in originals.pinned), *(s.pinned for s in originals.stocks)]
        assets += [PinnedAsset(NATIVE, symbol) for _, symbol in originals.coins]
        names = (text for a in assets for text in (a.symbol, *protected_names(a.symbol, a.name)))
        self._names = {folded(text) for text in names if text}

    def original(self, token: Token, listed: ListedTokens = NONE_LISTED) -> Original | None:
        """Return the asset whose exact name the token bears, unless a token list excuses it."""
        # Most tokens match no name, so the comparison with every asset is skipped for them.
        if self._names.isdisjoint(folded(text) for text in (token.name, token.symbol) if text):
            return None
        found = original_of(token, None, Decimal(0), self._originals, listed)
        return found if found and found.shared.is_copy and not found.listed_by else None


class Screening:
    def __init__(
        self, chains: Chains, sources: Sources, chain: Chain, own: Appraiser, deadline: Deadline
    ) -> None:
        self._chains, self._sources, self._chain = chains, sources, chain
        self._appraiser, self._deadline = own, deadline
        self.listed: dict[str, ListedPrice] = {}
        self.asked: set[str] = set()
        """The tokens for which the index answered, with a price or without."""
        self._held: list[str] = []
        self._lookups = SharedReads()

    async def read(self, amounts: Mapping[str, int]) -> dict[str, Appraisal]:
        """Screen the native coin and the assets, in the order given but listed tokens first."""
        cash = [NATIVE, *(asset for asset in self._chain.quote_assets if asset in amounts)]
        tokens = [asset for asset in amounts if asset not in cash]
        listing = asyncio.ensure_future(self._ask_index(tokens))
        money, screened, _ = await asyncio.gather(
            asyncio.gather(*(self._cash(asset, listing) for asset in cash)),
            self._tokens(tokens, amounts, listing),
            listing,
        )
        return dict(zip(cash, money, strict=True)) | screened

    def with_index(self, own: PriceResult, asset: Asset) -> PriceResult:
        """Return the index's price if Tick's own is missing or from a far shallower pool."""
        listed = self.listed.get(asset.address)
        if listed is None or isinstance(own, Worthless):
            return own
        if isinstance(own, Price) and listed.depth_usd < _INDEX_DEPTH_RATIO * (own.depth_usd or 0):
            return own
        unit = Fraction(listed.usd) / 10**asset.decimals
        return Price(listed.source, PriceBasis.ESTIMATED, unit, Fraction(listed.depth_usd))

    async def _ask_index(self, tokens: Sequence[str]) -> None:
        index, chain = self._sources.client(DexScreener), self._chain
        quotes = {*chain.quote_assets, *(asset.address for asset in chain.pinned)}
        wanted = [*filter(None, [chain.wrapped_native]), *tokens] if index.available else []
        starts = range(0, len(wanted), TOKENS_PER_CALL)[:_MAX_INDEX_CALLS]

        async def ask(start: int) -> None:
            group = wanted[start : start + TOKENS_PER_CALL]
            self.listed.update(await index.prices(chain, group, quotes))
            self.asked.update(group)

        end = self._deadline.part(_INDEX_SHARE).at
        await read_in_time(ask, starts, end, _INDEX_CALLS_CONCURRENCY)

    async def _cash(self, address: str, listing: asyncio.Future[None]) -> Appraisal:
        priced = self._chain.wrapped_native or NATIVE if address == NATIVE else address
        assets = AssetReader(self._sources, self._chains, self._deadline)
        asset, price = await asyncio.gather(
            self._deadline.read(assets.at(self._chain, address)),
            self._deadline.read(self._appraiser.cash_price(priced)),
        )
        if isinstance(asset, Unread):
            return Appraisal(price)
        if isinstance(price, Unread):
            await listing
            if listed := self.listed.get(priced):
                price = Price(
                    listed.source, PriceBasis.CASH, Fraction(listed.usd) / 10**asset.decimals
                )
        return Appraisal(price, asset)

    async def _tokens(
        self, tokens: list[str], amounts: Mapping[str, int], listing: asyncio.Future[None]
    ) -> dict[str, Appraisal]:
        if not tokens:
            return {}
        counterfeits = asyncio.ensure_future(self._counterfeit_finder())
        found = dict.fromkeys(tokens, Appraisal(TOO_MANY_TOKENS))
        if len(tokens) > TOKENS_PER_CALL:
            await listing
            tokens.sort(key=lambda at: not (at in self.listed or self._chain.pinned_asset(at)))

        self._held = tokens

        async def screen(address: str) -> None:
            read = await self._deadline.read(self._appraiser.screen(address, amounts[address]))
            if isinstance(read, Unread):
                found[address] = Appraisal(read)
                return
            await asyncio.shield(listing)
            appraised = await self._deadline.read(
                self._appraised(*read, await asyncio.shield(counterfeits))
            )
            found[address] = Appraisal(appraised) if isinstance(appraised, Unread) else appraised

        slots = asyncio.Semaphore(self._appraiser.concurrency)

        async def in_turn(address: str) -> None:
            async with slots:
                if self._deadline.seconds_left:
                    await screen(address)

        await asyncio.gather(counterfeits, *map(in_turn, tokens[: self._appraiser.max_screened]))
        return found

    async def _counterfeit_finder(self) -> CounterfeitFinder:
        reader = self._chains.reader(self._chain)
        soon = self._deadline.part(_INDEX_SHARE)
        return CounterfeitFinder(await read_reference_assets(self._sources, reader, None, soon))

    async def _in_token_lists(self, address: str) -> ListedTokens:
        """Look the token up in the token lists, in groups so that many cost few requests."""
        start = self._held.index(address) // MINTS_PER_LOOKUP * MINTS_PER_LOOKUP
        group = {self._chain.name: self._held[start : start + MINTS_PER_LOOKUP]}
        return await self._lookups.shared(
            start, lambda: read_listed(self._sources, group, self._deadline)
        )

    async def _appraised(
        self, token: Token, own: PriceResult, counterfeits: CounterfeitFinder
    ) -> Appraisal:
        pinned, original = self._chain.pinned_asset(token.address), counterfeits.original(token)
        stock = None
        if original and not pinned:
            stock = await stock_at(self._sources, self._chain, token.address, token.symbol or "")
        is_real, asset = bool(pinned or stock), None
        if token.decimals is not None and token.decimals <= _MAX_DECIMALS:
            symbol = (pinned and pinned.symbol) or token.symbol
            scale = await self._appraiser.multiplier(token.address)
            asset = Asset(
                token.source, token.address, symbol, token.decimals, is_real, scale, stock
            )
            own = self.with_index(own, asset)
        # A bridged asset rightly has the name of another chain's asset, and it has a market.
        if (
            original
            and not is_real
            and (original.chain == token.chain or not isinstance(own, Price))
        ):
            listed = await self._in_token_lists(token.address)
            if counterfeits.original(token, listed):
                own = listed.unread or Worthless.LOOK_ALIKE
        return Appraisal(own, asset, token.name)
