"""Finds the Hyperliquid market that a typed coin means, and gives a market's figures."""

import asyncio
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure
from tick.domain.perp import MAIN_DEX, Perp, is_per_thousand, split_name
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.sources.deadline import Deadline
from tick.sources.hyperliquid_markets import HyperliquidMarkets

_LINK = re.compile(r"\S*/trade/([^?#\s]+)\S*")
_SUFFIX = re.compile(r"(?<=\w)([-/_ ]?usd[ct]?)?([-/_ .]?perps?|\.p)?$")
_NAMES = {"bitcoin": "btc", "ethereum": "eth", "ether": "eth", "solana": "sol"}


@dataclass(frozen=True)
class FoundPerp:
    perp: Perp
    others: tuple[str, ...]
    """The markets with the same ticker on other dexes."""
    unsearched: Unread | None
    """Why some dexes were not searched for that ticker."""


@dataclass(frozen=True)
class PerpListing:
    """The markets of several dexes."""

    perps: list[Perp]
    unread: dict[str, Unread]
    """Why each missing dex could not be read."""

    def __add__(self, other: "PerpListing") -> "PerpListing":
        return PerpListing(self.perps + other.perps, self.unread | other.unread)


@dataclass(frozen=True)
class _PerpQuery:
    dex: str | None
    tickers: tuple[str, ...]
    """The tickers that the text can mean, in lower case, with the most literal first."""

    def matching(self, names: Iterable[str]) -> list[str]:
        """Return the market names that match the most literal ticker that any of them matches."""
        spelled = [(name, _spellings(split_name(name)[1])) for name in dict.fromkeys(names)]
        for ticker in self.tickers:
            if found := [name for name, spellings in spelled if ticker in spellings]:
                return found
        return []


async def find_perp(
    markets: HyperliquidMarkets, typed: str, deadline: Deadline
) -> FoundPerp | Unread:
    """Find the market by reading as few dexes as possible. The main dex wins, and among the others
    the market with the most volume."""
    query = _parse_query(typed)
    first = MAIN_DEX if query.dex is None else query.dex
    dexes, seen = await asyncio.gather(
        deadline.read(markets.dexes()),
        list_perps(markets, [MAIN_DEX] if first == MAIN_DEX else [], deadline, fresh=True),
    )
    if seen.unread:
        return seen.unread[MAIN_DEX]
    if isinstance(dexes, Unread):
        if first != MAIN_DEX:
            seen = await list_perps(markets, [first], deadline, fresh=True)
        return _best(query, seen, [], dexes) or dexes

    # A dex's open-interest caps name most of its markets, which saves reading every dex.
    capped = query.matching(name for names in dexes.values() for name in names)
    others = [dex for dex in dexes if dex != MAIN_DEX and query.dex in (None, dex.lower())]
    likely = [dex for dex in others if any(split_name(name)[0] == dex for name in capped)]
    found = _best(query, seen, capped)
    if not found or found.perp.delisted:
        seen += await list_perps(markets, likely, deadline, fresh=True)
        found = _best(query, seen, capped)
    if not found:
        rest = await list_perps(
            markets, [d for d in others if d not in likely], deadline, fresh=False
        )
        # That listing may be a minute old, which is good enough for names and not for a price.
        names = query.matching(perp.name for perp in rest.perps)
        listing_dexes = list(dict.fromkeys(split_name(name)[0] for name in names))
        seen += PerpListing([], rest.unread) + await list_perps(
            markets, listing_dexes, deadline, fresh=True
        )
        found = _best(query, seen, capped)
    if found or seen.unread:
        return found or next(iter(seen.unread.values()))
    raise InputError(
        "unknown_market",
        Sentence.of(
            "Hyperliquid has no perp market called {coin_asked}. Give its ticker, such as BTC.",
            coin_asked=Figure.name("Coin asked for", typed, USER),
        ),
    )


async def list_perps(
    markets: HyperliquidMarkets, dexes: list[str], deadline: Deadline, *, fresh: bool
) -> PerpListing:
    """Read these dexes' markets. Unless `fresh`, an answer from the last minute will do."""
    read = markets.perps if fresh else markets.recent_perps
    answers = await asyncio.gather(*(deadline.read(read(dex)) for dex in dexes))
    return PerpListing(
        [perp for perps in answers if not isinstance(perps, Unread) for perp in perps],
        {dex: why for dex, why in zip(dexes, answers, strict=True) if isinstance(why, Unread)},
    )


def _best(
    query: _PerpQuery, seen: PerpListing, capped: list[str], unlisted: Unread | None = None
) -> FoundPerp | None:
    perps = {perp.name: perp for perp in seen.perps}
    names = query.matching(perps)
    if not names:
        return None
    best = min(
        (perps[name] for name in names),
        key=lambda perp: (perp.delisted, split_name(perp.name)[0] != MAIN_DEX, -perp.volume_usd),
    )
    others = tuple(
        name
        for name in query.matching([*names, *capped])
        if name != best.name and not (name in perps and perps[name].delisted)
    )
    return FoundPerp(best, others, unlisted or next(iter(seen.unread.values()), None))


def _parse_query(typed: str) -> _PerpQuery:
    text = unicodedata.normalize("NFKC", display.printable(typed)).lower()
    if link := _LINK.fullmatch(text):
        text = unquote(link[1])
    dex, colon, ticker = (part.strip(" $\"'“”`.,?!") for part in text.rpartition(":"))
    if ticker.startswith("@"):
        raise InputError("spot_market", "That is a spot pair, not a perp. Give a coin's ticker.")
    bare = _SUFFIX.sub("", ticker)
    named_dex = MAIN_DEX if dex == "main" else dex
    return _PerpQuery(named_dex if colon else None, (ticker, bare, _NAMES.get(bare, bare)))


def _spellings(ticker: str) -> tuple[str, ...]:
    plain = ticker.lower()
    return (plain, plain[1:], f"1000{plain[1:]}") if is_per_thousand(ticker) else (plain,)


def perp_figures(perp: Perp) -> dict[str, Figure]:
    """Return a listed market's figures, the most important first."""
    source = perp.source
    figures = {"mark_price": Figure.usd("Mark price", perp.mark, source, precise=True)}
    if perp.day_change is not None:
        figures["day_change"] = Figure.percent("Change in a day", perp.day_change, source)
    return figures | {
        "funding_apr": Figure.percent("Funding a year", perp.funding_apr, source),
        "open_interest_usd": Figure.usd("Open interest", perp.open_interest_usd, source),
        "volume_usd": Figure.usd("Volume in a day", perp.volume_usd, source),
        "funding_hourly": Figure.percent(
            "Funding an hour", perp.hourly_funding, source, precise=True
        ),
        "max_leverage": Figure.count("Highest leverage", perp.max_leverage, source),
        "market": Figure.name("Market", perp.name, source),
    }
