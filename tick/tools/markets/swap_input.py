"""Turns a swap as the user typed it into a chain, two assets and an amount.

Anyone can copy a ticker, so only the native coin, pinned assets and official stock tokens can be
named by one.
"""

import asyncio
import re
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto

from tick.config.chain import Chain
from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure
from tick.domain.quote import NATIVE, Asset
from tick.domain.sentence import Sentence
from tick.domain.stock import Issuer
from tick.domain.typed_number import TypedNumber, parse_number
from tick.domain.unread import Unread
from tick.pasted.addresses import PastedAddress, find_addresses, one_address
from tick.tools.shared.locate import Unlocated, locate_token, read_token, titles
from tick.tools.shared.quotes import AssetReader, has_aggregator
from tick.tools.shared.stocks import issuer_on, shipped_stocks, stocks_called

_NATIVE_ADDRESSES = {"0x" + "e" * 40, "0x" + "0" * 40, "So" + "1" * 41}
_DOLLAR_WORDS = {"usd", "dollar", "dollars"}
_COIN_NAMES = {"ether": "eth", "ethereum": "eth", "solana": "sol"}


@dataclass(frozen=True)
class SwapResolver(AssetReader):
    """Finds the chain and the two assets of one swap."""

    _located: dict[PastedAddress, str] = field(default_factory=dict)
    """The tokens that were already located while finding the chain."""

    async def resolve(
        self, sell: str, buy: str, chain_name: str | None
    ) -> tuple[Chain, Asset, Asset] | Unread:
        sides = [parse_asset(sell), parse_asset(buy)]
        chain = await self._chain(sides, chain_name)
        if isinstance(chain, Unread):
            return chain
        found = await asyncio.gather(
            *(self._asset(chain, side) for side in sides), return_exceptions=True
        )
        for side in found:
            if isinstance(side, BaseException):
                raise side
        assets = [side for side in found if isinstance(side, Asset)]
        if unread := next((side for side in found if isinstance(side, Unread)), None):
            return unread
        if len({chain.wrapped_native if a.address == NATIVE else a.address for a in assets}) == 1:
            raise InputError("same_asset", "Both sides are the same asset, or its wrapped form.")
        return chain, assets[0], assets[1]

    async def _asset(self, chain: Chain, side: str | PastedAddress) -> Asset | Unread:
        address: str | Unread | None
        if isinstance(side, str):
            address = await self.deadline.read(self._address_of(chain, side))
            if address is None:
                raise _needs_an_address(side, chain)
        elif not (address := self._located.get(side) or _known_address(chain, side)):
            location = await locate_token(self.chains, side, chain.name, self.deadline)
            address = location.unread if isinstance(location, Unlocated) else location.token
        if isinstance(address, Unread):
            return address
        return await self.deadline.read(self.at(chain, address))

    async def _address_of(self, chain: Chain, ticker: str) -> str | None:
        if ticker == chain.native_symbol.lower():
            return NATIVE
        # An operator pins a coin or stablecoin by address alone, so its symbol is on the chain.
        unnamed = set(chain.quote_assets) - {asset.address for asset in chain.pinned}
        reads = (read_token(self.chains.reader(chain), at) for at in sorted(unnamed))
        for token in await asyncio.gather(*reads):
            if (token.symbol or "").lower() == ticker:
                return token.address
        if address := _known_address(chain, ticker):
            return address
        # An xStock matches only its own symbol, as a share's ticker such as PUMP may be a coin's.
        if issuer_on(chain) is Issuer.XSTOCKS and not ticker.endswith("x"):
            return None
        stocks = await stocks_called(self.sources, chain, ticker)
        return next((stock.address for stock in stocks if stock.symbol.lower() == ticker), None)

    async def _chain(self, sides: list[str | PastedAddress], name: str | None) -> Chain | Unread:
        """Return the chain that was named, or else the one on which most sides are known."""
        pasted = [side for side in sides if isinstance(side, PastedAddress)]
        every = self.sources.settings.chains.values()
        usable = [chain for chain in every if chain.rpc_url or has_aggregator(self.sources, chain)]
        if name := name or next((side.chain for side in pasted if side.chain), None):
            chain = self.sources.settings.chain_named(name)
            if chain is None or chain not in usable:
                raise self.chains.not_read(name)
            return chain
        usable = [
            chain for chain in usable if all(chain.accepts_address(p.address) for p in pasted)
        ]
        if not usable:
            raise InputError("wrong_chain", "This Tick reads no chain on which both sides can be.")
        known = [sum(bool(_known_address(chain, side)) for side in sides) for chain in usable]
        best = [chain for chain, count in zip(usable, known, strict=True) if count == max(known)]
        if len(best) == 1:
            return best[0]
        if unknown := [side for side in pasted if not _known_address(best[0], side)]:
            location = await locate_token(self.chains, unknown[0], None, self.deadline)
            if isinstance(location, Unlocated):
                return location.unread
            self._located[unknown[0]] = location.token
            return location.chain
        raise InputError(
            "several_chains",
            Sentence.of(
                "Name the chain for this swap: {chains}.", chains=titles("Possible chains", best)
            ),
        )


def parse_asset(text: str) -> str | PastedAddress:
    """Return the address in the text, or else the text as a ticker in lower case."""
    pasted = find_addresses(text)
    if pasted.addresses or pasted.problems or re.match(r"\s*0[xX][0-9a-fA-F]{4}", text):
        return one_address(text)
    ticker = display.printable(text).strip(" $\"'“”`,?!.").lower()
    return _COIN_NAMES.get(ticker, ticker)


def _known_address(chain: Chain, side: str | PastedAddress) -> str | None:
    """Return the side's address on this chain, if that can be told without a request."""
    if isinstance(side, PastedAddress):
        if not chain.accepts_address(side.address) or side.chain:
            return None
        if side.address in _NATIVE_ADDRESSES:
            return NATIVE
        return side.address if chain.pinned_asset(side.address) else None
    addresses = {
        **{stock.symbol.lower(): stock.address for stock in shipped_stocks(chain)},
        **{asset.symbol.lower(): asset.address for asset in chain.pinned},
        **dict.fromkeys(_DOLLAR_WORDS, next(iter(chain.stablecoins), None)),
        chain.native_symbol.lower(): NATIVE,
    }
    return addresses.get(side)


def _needs_an_address(ticker: str, chain: Chain) -> InputError:
    is_share = any(stock.ticker.lower() == ticker for stock in shipped_stocks(chain))
    hint = " For the xStock, add an x to the ticker." if is_share else ""
    return InputError(
        "address_needed",
        Sentence.of(
            "{ticker} is no coin, pinned asset or official stock token on {chain}. Anyone can "
            "copy a ticker, so give the token's address." + hint,
            ticker=Figure.name("Ticker given", ticker.upper(), USER),
            chain=titles("Chain", [chain]),
        ),
    )


class AmountKind(Enum):
    """What a typed amount counts."""

    SOLD = auto()
    BOUGHT = auto()
    DOLLARS = auto()


@dataclass(frozen=True)
class SwapSize:
    value: Decimal
    measure: AmountKind


def parse_size(text: str, sell: Asset, buy: Asset) -> SwapSize:
    """Parse an amount such as "$100", "2k" or "0.5 ETH". A bare number counts what is sold."""
    line = display.printable(text).strip().removesuffix(".")
    sizes, errors = set(), []
    for number, measure in _number_candidates(line, sell, buy):
        try:
            sizes.add(_size(parse_number(number), measure))
        except InputError as error:
            errors.append(error)
    if len(sizes) > 1:
        raise InputError(
            "ambiguous_amount",
            f"{display.quoted(text)} can be read in several ways, given the tokens' symbols. "
            "Write the amount to sell in full, as a bare number.",
        )
    if sizes:
        return sizes.pop()
    raise next(
        (error for error in errors if error.code != "invalid_number"),
        InputError(
            "invalid_amount",
            f"{display.quoted(text)} is not an amount of either token in this swap. Write one "
            "such as 1,500, 2k, $100, or a number and one side's ticker.",
        ),
    )


def _number_candidates(line: str, sell: Asset, buy: Asset) -> list[tuple[str, AmountKind]]:
    """Return the whole line, and the line without each asset's name that it may contain."""
    splits = [(line, AmountKind.SOLD)]
    for asset, measure in ((sell, AmountKind.SOLD), (buy, AmountKind.BOUGHT)):
        names = [
            asset.symbol,
            asset.stock.ticker if asset.stock else None,
            None if asset.pinned else "tokens",
        ]
        # Skip a symbol that is all digits, since it would match part of the number.
        for name in (re.escape(name) for name in names if name and re.search(r"[^\W\d]", name)):
            # A symbol may follow only a digit with no space, or "5 mETH" would be five million ETH.
            gap = r"(?: worth)?(?: of| in)? \$?|(?<=\d)(?!\d)"
            for form in (rf"(.+?)(?:{gap}){name}", rf"\$?{name} (.+)"):
                if found := re.fullmatch(form, line, re.IGNORECASE):
                    splits.append((found[1], measure))
    return splits


def _size(number: TypedNumber, measure: AmountKind) -> SwapSize:
    if number.unit == "percent":
        raise InputError(
            "invalid_amount", "Tick does not know your balance, so give an amount, not a share."
        )
    if number.value <= 0:
        raise InputError("invalid_amount", "The amount must be more than zero.")
    return SwapSize(number.value, AmountKind.DOLLARS if number.unit == "usd" else measure)
