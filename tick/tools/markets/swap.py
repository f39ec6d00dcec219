"""Sizes a swap, prices it, and deducts the taxes that the price leaves out."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.errors import InputError
from tick.domain.quote import Asset, Quote, kept
from tick.domain.sale import Sale, Tax
from tick.domain.unread import Unread, UnreadableError
from tick.sources.deadline import Deadline
from tick.tools.markets.swap_input import AmountKind, SwapSize
from tick.tools.shared.quotes import AssetReader, Quoter

PRICING_USD = 100
_SIMULATION_SECONDS = 8
_CLOSE_ENOUGH = Fraction(1, 2_000)
_MOST_GUESSES = 3


@dataclass(frozen=True)
class TokenSimulation:
    """What Tick's own simulated trade in an unpinned token showed."""

    tax: Tax | Unread
    sale: Sale | Unread


@dataclass(frozen=True)
class SwapFacts:
    quote: Quote | Unread
    sold: TokenSimulation | None
    bought: TokenSimulation | None
    skipped: list[Unread]
    """Why each source before the one that answered gave no price."""


async def read_swap(
    assets: AssetReader, chain: Chain, sell: Asset, buy: Asset, size: SwapSize
) -> SwapFacts:
    if size.measure is not AmountKind.DOLLARS:
        _refuse_out_of_range(
            chain, (sell if size.measure is AmountKind.SOLD else buy).raw(size.value)
        )
    quoter = Quoter(assets.sources, assets.chains, chain, assets.deadline)
    soon = Deadline.after(min(_SIMULATION_SECONDS, assets.deadline.seconds_left))
    simulations = asyncio.gather(
        _simulate(assets.chains, chain, sell, soon), _simulate(assets.chains, chain, buy, soon)
    )

    async def net_quote(amount: int) -> Quote:
        if not 0 < amount <= chain.max_amount:
            raise UnreadableError("that comes to an amount out of range", "Try another amount.")
        quote = await quoter.quote(sell.address, buy.address, amount)
        if chain.quotes_include_tax:
            return quote
        return await _after_tax(quoter, sell, buy, quote, *await asyncio.shield(simulations))

    async def sized_quote() -> Quote:
        if size.measure is AmountKind.SOLD:
            return await net_quote(sell.raw(size.value))
        if size.measure is AmountKind.DOLLARS:
            return await net_quote(
                await _amount_worth(size.value, assets, quoter, chain, sell, buy)
            )
        wanted = buy.raw(size.value)
        reverse = await quoter.quote(buy.address, sell.address, wanted)
        return await _solve_for_output(net_quote, wanted, reverse.amount_out)

    quote, (sold, bought) = await asyncio.gather(assets.deadline.read(sized_quote()), simulations)
    return SwapFacts(quote, sold, bought, quoter.skipped)


async def pricing_quote(
    assets: AssetReader, quoter: Quoter, chain: Chain, token: str, stablecoin: str | None = None
) -> Quote:
    """Quote a purchase of the token for `PRICING_USD` of a stablecoin."""
    if not chain.stablecoins:
        raise UnreadableError(
            "the chain has no stablecoin to price it with", "The operator can name one."
        )
    dollar = await assets.at(chain, stablecoin or chain.stablecoins[0])
    return await quoter.quote(dollar.address, token, dollar.raw(Decimal(PRICING_USD)))


def _refuse_out_of_range(chain: Chain, raw: int) -> None:
    if raw < 1:
        raise InputError("invalid_amount", "That is less than the token's smallest unit.")
    if raw > chain.max_amount:
        raise InputError("invalid_amount", "That amount is too large for any swap on this chain.")


async def _simulate(
    chains: Chains, chain: Chain, asset: Asset, deadline: Deadline
) -> TokenSimulation | None:
    if asset.pinned:
        return None
    probe = chains.reader(chain).probe(asset.address)
    try:
        tax, sale = await asyncio.gather(deadline.read(probe.tax()), deadline.read(probe.sale()))
    finally:
        probe.close()
    return TokenSimulation(tax, sale)


async def _after_tax(
    quoter: Quoter,
    sell: Asset,
    buy: Asset,
    quote: Quote,
    sold: TokenSimulation | None,
    bought: TokenSimulation | None,
) -> Quote:
    """Correct an aggregator's quote for the taxes that Tick measured and the quote omits."""
    if quote.is_own:
        return quote
    arrives = _after_uncounted_tax(sold, quote.sold_token_tax, "sell")
    received = _after_uncounted_tax(bought, quote.bought_token_tax, "buy")
    amount = quote.amount_in
    if arrives < 1 and (reaching := int(amount * arrives)):
        quote = await quoter.quote(sell.address, buy.address, reaching)
    elif arrives < 1:
        received = Fraction(0)
    return replace(quote, amount_in=amount, amount_out=int(quote.amount_out * received))


def _after_uncounted_tax(
    simulation: TokenSimulation | None, reported: Tax | None, leg: str
) -> Fraction:
    """Return the fraction left after the part of a measured tax that the quote does not count."""
    own = getattr(simulation.tax, leg) if simulation and isinstance(simulation.tax, Tax) else None
    counted = (getattr(reported, leg) if reported else None) or Decimal(0)
    return Fraction(kept(own) / kept(counted)) if own and own > counted else Fraction(1)


async def _amount_worth(
    dollars: Decimal, assets: AssetReader, quoter: Quoter, chain: Chain, sell: Asset, buy: Asset
) -> int:
    """Return the raw amount of `sell` that is worth these dollars, before any cost of trading."""
    if sell.address in chain.stablecoins:
        return sell.raw(dollars)
    stablecoin = buy.address if buy.address in chain.stablecoins else None
    quote = await pricing_quote(assets, quoter, chain, sell.address, stablecoin)
    costs = (quote.price_impact, quote.pool_fee, quote.service_fee, quote.tax)
    value = quote.usd_out or PRICING_USD * kept(*costs)
    return int(quote.amount_out * Fraction(dollars) / Fraction(value))


async def _solve_for_output(
    quote_for: Callable[[int], Awaitable[Quote]], wanted: int, guess: int
) -> Quote:
    """Search for the input that yields `wanted`, since not every source quotes an exact output.

    In a constant-product pool, 1/output is linear in 1/input, so two quotes point to the answer.
    """
    quotes: list[Quote] = []
    point = (Fraction(0), Fraction(0))
    while len(quotes) < _MOST_GUESSES:
        quotes.append(quote := await quote_for(guess))
        if not quote.amount_out or abs(quote.amount_out - wanted) <= wanted * _CLOSE_ENOUGH:
            break
        last, point = point, (Fraction(1, quote.amount_in), Fraction(1, quote.amount_out))
        if last[0] == point[0] or last[1] == point[1]:
            break
        slope = (point[0] - last[0]) / (point[1] - last[1])
        reciprocal = point[0] + (Fraction(1, wanted) - point[1]) * slope
        if reciprocal <= 0:
            raise UnreadableError("the pools do not hold that much", "Try a smaller amount.")
        guess = int(1 / reciprocal) + 1
    return min(quotes, key=lambda quote: abs(quote.amount_out - wanted))
