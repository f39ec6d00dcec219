"""From a ticker, a company's name or an address to official stock tokens."""

import asyncio
from dataclasses import dataclass

from tick.config.chain import SOLANA, Chain
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure
from tick.domain.sentence import Sentence
from tick.domain.stock import Issuer, Stock
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.shared.stocks import (
    has_list,
    issuer_on,
    listed_stocks,
    shipped_stocks,
    stocks_called,
)


@dataclass(frozen=True)
class Found:
    stocks: list[Stock]
    unread: Unread | None
    """Why a list is missing, so that there may be more."""


def stock_chains(sources: Sources, name: str | None, *, everywhere: bool = False) -> list[Chain]:
    """The chain named, or else each issuer's home chain. No node is needed to read a list."""
    if name:
        chain = sources.settings.chain_named("solana" if name.lower() == "xstocks" else name)
        if chain is None or issuer_on(chain) is None:
            raise InputError(
                "unknown_chain",
                Sentence.of(
                    "Tick knows no stock tokens on {chain_asked}. Try Robinhood Chain or Solana.",
                    chain_asked=Figure.name("Chain asked for", name, USER),
                ),
            )
        return [chain]
    chains = [chain for chain in sources.settings.chains.values() if issuer_on(chain)]
    robinhood = [chain for chain in chains if issuer_on(chain) is Issuer.ROBINHOOD]
    others = [c for c in chains if c not in robinhood and (everywhere or c.name == SOLANA)]
    # Another entry for the same chain, with a node, stands in for the built-in one.
    return [*sorted(robinhood, key=lambda chain: not chain.rpc_url)[:1], *others]


async def every_stock(sources: Sources, chains: list[Chain], deadline: Deadline) -> Found:
    lists = await asyncio.gather(*(deadline.read(_whole_list(sources, c)) for c in chains))
    return Found(
        [
            stock
            for chain, listed in zip(chains, lists, strict=True)
            for stock in (shipped_stocks(chain) if isinstance(listed, Unread) else listed)
        ],
        next((listed for listed in lists if isinstance(listed, Unread)), None),
    )


async def stock_by_address(
    sources: Sources, chains: list[Chain], address: str, deadline: Deadline
) -> Found:
    """One chain at a time: the first is the likeliest, and the xStocks list is long."""
    unread = None
    for chain in [chain for chain in chains if has_list(sources, chain)] or chains:
        found = Found(list(shipped_stocks(chain)), None)
        if all(stock.address != address for stock in found.stocks):
            found = await every_stock(sources, [chain], deadline)
        if stocks := [stock for stock in found.stocks if stock.address == address]:
            return Found(stocks, None)
        # An address may be on any of the lists, so each one that is missing leaves a doubt.
        unread = unread or found.unread
    return Found([], unread)


async def stocks_by_name(
    sources: Sources, chains: list[Chain], text: str, deadline: Deadline
) -> Found:
    answers = await asyncio.gather(*(deadline.read(_called(sources, c, text)) for c in chains))
    stocks = [stock for found in answers if not isinstance(found, Unread) for stock in found]
    unread = next((answer for answer in answers if isinstance(answer, Unread)), None)
    if not (stocks or unread or any(has_list(sources, chain) for chain in chains)):
        unread = _switched_off(chains[0]).unread
    return Found(stocks, unread)


async def _called(sources: Sources, chain: Chain, text: str) -> tuple[Stock, ...]:
    if stocks := await stocks_called(sources, chain, text):
        return stocks
    short = issuer_on(chain) is Issuer.ROBINHOOD
    named = await listed_stocks(sources, chain) if short else shipped_stocks(chain)
    opening = f"{text.casefold()} "
    stocks = tuple(stock for stock in named if f"{stock.name.casefold()} ".startswith(opening))
    return stocks if len(stocks) == 1 else ()


async def _whole_list(sources: Sources, chain: Chain) -> tuple[Stock, ...]:
    if not has_list(sources, chain):
        raise _switched_off(chain)
    return await listed_stocks(sources, chain)


def _switched_off(chain: Chain) -> UnreadableError:
    issuer = str(issuer_on(chain))
    return UnreadableError(
        f"the {issuer} list is switched off",
        f"The operator can give sources.{issuer.lower()} a url.",
    )
