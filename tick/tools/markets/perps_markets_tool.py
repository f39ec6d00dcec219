"""`perps_markets`: ranks Hyperliquid's perp markets."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from pydantic import Field

from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Subject
from tick.domain.perp import EXCHANGE, MAIN_DEX, Perp, market_subject
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.sources.hyperliquid_markets import HyperliquidMarkets
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.markets.perps import list_perps, perp_figures
from tick.tools.markets.results import listed, outage
from tick.tools.markets.rules.perp_check import MARKET_DATA, check_market_data
from tick.tools.shared.rows import row_about, rows_of

_LEADERS = 3
_BUILDER_DEXES = ("builders", "stocks", "hip3", "hip-3")
_METHOD = (
    "From Hyperliquid's info API, at most a minute old. Delisted markets are left out. Yearly "
    "funding is the hourly rate times 8,760; open interest is coins times the mark price. Names "
    "that start with a small k are priced per 1,000 tokens. Builder (HIP-3) dexes list stocks, "
    "indices, commodities and currencies, and some settle in another dollar token than USDC."
)


@dataclass(frozen=True)
class _Ranking:
    words: str
    figure: str
    score: Callable[[Perp], Decimal | None]


_RANKINGS = {
    "volume": _Ranking("Most traded in a day", "volume_usd", lambda perp: perp.volume_usd),
    "open_interest": _Ranking(
        "Most open interest", "open_interest_usd", lambda perp: perp.open_interest_usd
    ),
    "gainers": _Ranking("Best change in a day", "day_change", lambda perp: perp.day_change),
    "losers": _Ranking(
        "Worst change in a day", "day_change", lambda perp: perp.day_change and -perp.day_change
    ),
    "highest_funding": _Ranking(
        "Highest funding a year", "funding_apr", lambda perp: perp.funding_apr
    ),
    "lowest_funding": _Ranking(
        "Lowest funding a year", "funding_apr", lambda perp: -perp.funding_apr
    ),
}


class MarketsArguments(Arguments):
    dex: str | None = Field(
        default=None,
        max_length=64,
        description='"main" for coins, "builders" for stock, index and commodity perps, or a '
        'dex\'s name such as "xyz". Leave it out for all.',
    )
    sort: Literal[
        "volume", "open_interest", "gainers", "losers", "highest_funding", "lowest_funding"
    ] = "volume"
    limit: int = Field(default=10, ge=1, le=1_000, description="How many markets to list.")


async def perps_markets(arguments: MarketsArguments, context: Context) -> ToolResult:
    markets, deadline = context.sources.client(HyperliquidMarkets), context.deadline
    subject = Subject(kind="market", chain=EXCHANGE)
    wanted = (arguments.dex or "").strip().removesuffix(":").lower() or "all"
    known = [MAIN_DEX] if wanted == "main" else await deadline.read(markets.dexes())
    if not isinstance(known, Unread):
        dexes, gap = _chosen(wanted, list(known)), None
    else:
        dexes, gap = [MAIN_DEX] if wanted == "all" else [], known
    seen = await list_perps(markets, dexes, deadline, fresh=False)
    gap = gap or next(iter(seen.unread.values()), None)
    live = [perp for perp in seen.perps if not perp.delisted]
    if gap and not live:
        return outage(TOOL.name, subject, MARKET_DATA, gap)

    ranking = _RANKINGS[arguments.sort]
    scored = [(score, perp) for perp in live if (score := ranking.score(perp)) is not None]
    top = [perp for _, perp in sorted(scored, key=lambda entry: -entry[0])[: arguments.limit]]
    figures = _totals(live, partial=gap is not None)
    return ToolResult.build(
        TOOL.name,
        subject,
        checks=[check_market_data(gap)],
        core=[MARKET_DATA.id],
        headline=_headline(figures, top[:_LEADERS], ranking),
        notes=[Sentence.of("These figures leave out some dexes.")] if gap else [],
        figures=figures,
        data={"markets": await rows_of(top, _row)},
        method=_METHOD,
    )


def _row(perp: Perp) -> Row:
    return row_about(market_subject(perp.name), perp_figures(perp))


def _chosen(wanted: str, dexes: list[str]) -> list[str]:
    builders = [dex for dex in dexes if dex != MAIN_DEX]
    groups = {"all": dexes, "main": [MAIN_DEX], **dict.fromkeys(_BUILDER_DEXES, builders)}
    choices = {dex.lower(): [dex] for dex in builders} | groups
    if wanted not in choices:
        raise InputError(
            "unknown_dex",
            Sentence.of(
                "Hyperliquid has no dex called {dex_asked}. Give main, builders, or the part of "
                "a market's name before its colon.",
                dex_asked=Figure.name("Dex asked for", wanted, USER),
            ),
        )
    return choices[wanted]


def _totals(live: list[Perp], *, partial: bool) -> dict[str, Figure]:
    if not live:
        return {}
    source, scope = live[0].source, " on the dexes read" if partial else ""
    volume = sum(perp.volume_usd for perp in live)
    interest = sum(perp.open_interest_usd for perp in live)
    return {
        "markets": Figure.count(f"Listed markets{scope}", len(live), source),
        "total_volume_usd": Figure.usd(f"Total volume in a day{scope}", volume, source),
        "total_open_interest_usd": Figure.usd(f"Total open interest{scope}", interest, source),
    }


def _headline(totals: dict[str, Figure], leaders: list[Perp], ranking: _Ranking) -> Sentence:
    if not leaders:
        return Sentence.of("Hyperliquid has no listed perp market to rank there.")
    own = [(market_subject(perp.name), perp_figures(perp)) for perp in leaders]
    phrase, figures = listed("leader", [cells["market"].about(market) for market, cells in own])
    for key, (market, cells) in zip(list(figures), own, strict=True):
        phrase = phrase.replace(f"{{{key}}}", f"{{{key}}} ({{{key}_{ranking.figure}}})")
        figures[f"{key}_{ranking.figure}"] = cells[ranking.figure].about(market)
    template = f"Tick ranked {{markets}} Hyperliquid perp markets. {ranking.words}: {phrase}."
    return Sentence.of(template, markets=totals["markets"], **figures)


TOOL = Tool(
    name="perps_markets",
    description=(
        "Ranks Hyperliquid's perpetual futures markets, stock perps included, by volume, open "
        "interest, change in a day or funding. For one market use perp_quote."
    ),
    arguments=MarketsArguments,
    run=perps_markets,
    example={"sort": "volume", "limit": 10},
)
