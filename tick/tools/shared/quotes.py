"""Gets a swap's price from the first source that has one: an aggregator, then Tick's own venues."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from tick.chains.registry import Chains
from tick.config.chain import SOLANA, Chain
from tick.domain.amounts import share
from tick.domain.figure import METHOD
from tick.domain.quote import NATIVE, Asset, NoRoute, Quote
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.sources.jupiter import Jupiter
from tick.sources.zerox import ZeroX
from tick.tools.shared.locate import read_token
from tick.tools.shared.stocks import stock_at

_Provider = Callable[[str, str, int], Awaitable[Quote | Unread]]

_MOST_DECIMALS = 60
# 0x gives no price impact, so it is measured against a trade this many times smaller.
_SMALLER_BY = 100
# Below this many raw units, rounding would look like price impact.
_LEAST_MEASURABLE = 10_000


def has_aggregator(sources: Sources, chain: Chain) -> bool:
    return _has_jupiter(sources, chain) or sources.client(ZeroX).available


def _has_jupiter(sources: Sources, chain: Chain) -> bool:
    return chain.name == SOLANA and sources.client(Jupiter).available


@dataclass(frozen=True)
class AssetReader:
    """Reads the symbol, decimals and multiplier that give meaning to a quote's raw amounts."""

    sources: Sources
    chains: Chains
    deadline: Deadline

    async def at(self, chain: Chain, address: str) -> Asset:
        """Return the asset at this address, which may be NATIVE. Raise UnreadableError on
        failure."""
        if address == NATIVE:
            return Asset(METHOD, NATIVE, chain.native_symbol, chain.native_decimals, True)
        pinned = chain.pinned_asset(address)
        if pinned and pinned.decimals is not None and address in chain.quote_assets:
            return Asset(METHOD, address, pinned.symbol, pinned.decimals, True)
        if not chain.scales_amounts:
            return await self._token(chain, address)

        async def multiplier() -> Decimal:
            token = await self.chains.reader(chain).stock_token(address)
            return (await token.state()).multiplier.current

        asset, scale = await asyncio.gather(self._token(chain, address), multiplier())
        return replace(asset, multiplier=scale)

    async def _token(self, chain: Chain, address: str) -> Asset:
        token = await read_token(self.chains.reader(chain), address)
        if token.decimals is None or token.decimals > _MOST_DECIMALS:
            raise UnreadableError(
                "a token states no usable decimals, so its amounts cannot be read",
                "Check it elsewhere before you trade.",
            )
        # If the issuer's list is down, the token is still usable, but is not treated as official.
        stock = await self.deadline.read(stock_at(self.sources, chain, address, token.symbol or ""))
        if stock and not isinstance(stock, Unread):
            return Asset(token.source, address, stock.symbol, token.decimals, True, stock=stock)
        pinned = chain.pinned_asset(address)
        symbol = (pinned and pinned.symbol) or token.symbol
        return Asset(token.source, address, symbol, token.decimals, pinned is not None)


class Quoter:
    """Quotes swaps during one tool call. A source that has failed is not asked again."""

    def __init__(self, sources: Sources, chains: Chains, chain: Chain, deadline: Deadline) -> None:
        self._chain, self._deadline = chain, deadline
        self._zerox = sources.client(ZeroX)
        self._providers: list[_Provider] = []
        if _has_jupiter(sources, chain):
            self._providers.append(sources.client(Jupiter).quote)
        if self._zerox.available:
            self._providers.append(self._through_zerox)
        if chain.rpc_url:
            self._providers.append(chains.reader(chain).quote)
        self._failed: dict[_Provider, Unread] = {}
        self.skipped: list[Unread] = []
        """Why each earlier source gave no price for the latest quote."""

    async def quote(self, sell: str, buy: str, amount: int) -> Quote:
        """Return the first price found, or raise UnreadableError with every source's reason."""
        self.skipped = []
        for provider in self._providers:
            if provider in self._failed:
                self.skipped.append(self._failed[provider])
                continue
            answer: Quote | Unread = await self._deadline.read(provider(sell, buy, amount))
            if isinstance(answer, Quote):
                if answer.amount_out and answer.amount_in:
                    return answer
                answer = NoRoute("the amount is too small to buy anything", "Try a larger one.")
            elif not isinstance(answer, NoRoute):
                self._failed[provider] = answer
            self.skipped.append(answer)
        if not self.skipped:
            raise UnreadableError(
                "this Tick has no node or aggregator for the chain", "The operator can name one."
            )
        causes = dict.fromkeys(why.cause for why in self.skipped)
        remedies = dict.fromkeys(why.remedy for why in self.skipped)
        transient = any(why.transient for why in self.skipped)
        raise UnreadableError.of(
            Unread(", and ".join(causes), " ".join(remedies), transient=transient)
        )

    async def _through_zerox(self, sell: str, buy: str, amount: int) -> Quote | Unread:
        """Ask 0x, and measure the price impact against a second, much smaller quote."""
        sizes = [amount]
        if amount // _SMALLER_BY >= _LEAST_MEASURABLE:
            sizes.append(amount // _SMALLER_BY)
        quote, *others = await asyncio.gather(
            *(self._deadline.read(self._zerox.quote(self._chain, sell, buy, n)) for n in sizes)
        )
        small = others[0] if others else None
        if not (isinstance(quote, Quote) and isinstance(small, Quote)):
            return quote
        if small.amount_out < _LEAST_MEASURABLE or not 0 < small.amount_in < quote.amount_in:
            return quote
        got = share(quote.amount_out * small.amount_in, small.amount_out * quote.amount_in)
        return replace(quote, price_impact=max(Decimal(0), 100 - got))
