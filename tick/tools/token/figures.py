"""The figures that every token result gives, where they can be read."""

from collections import Counter
from datetime import UTC, datetime

from tick.domain.amounts import whole_units
from tick.domain.figure import Figure, Source
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.token import Token
from tick.domain.unread import Unread
from tick.tools.launch.rules.dev_check import Outcome, outcome_of
from tick.tools.launch.rules.insiders import Insiders
from tick.tools.token.rules.concentration_check import top_share
from tick.tools.token.rules.facts import TokenFacts
from tick.tools.token.rules.scope import Scope

# Past the year 9999, which no clock that works has reached.
_LAST_TIME = 253_402_300_799


def token_figures(facts: TokenFacts, scope: Scope) -> dict[str, Figure]:
    figures = _metadata(facts.token) if isinstance(facts.token, Token) else {}
    figures |= _market(facts)
    if isinstance(holders := facts.holders, Holders):
        if holders.count is not None:
            figures["holders"] = Figure.count("Holders", holders.count, holders.source)
        if linked := linked_share(facts):
            figures["top10_linked_share"] = linked
    return figures | (launch_counts(facts) if Scope.EARLIER_LAUNCHES in scope else {})


def linked_share(facts: TokenFacts) -> Figure | None:
    holders, found = facts.holders, facts.insiders
    if not (isinstance(holders, Holders) and holders.supply and isinstance(found, Insiders)):
        return None
    if all(isinstance(each, Unread) for each in found.record.funding.values()):
        return None
    share = top_share(found.groups.totals(facts.ownership.amounts).values(), holders.supply)
    return Figure.percent("Top 10 share by linked group", share, holders.source)


def launch_counts(facts: TokenFacts) -> dict[str, Figure]:
    if isinstance(facts.earlier, Unread) or not isinstance(facts.token, Token):
        return {}
    outcomes = Counter(map(outcome_of, facts.earlier))
    counts = {
        "dev_launches": ("Other launches by the dev", len(facts.earlier)),
        "dev_launches_dumped": ("Other launches dumped", outcomes[Outcome.DUMPED]),
        "dev_launches_faded": ("Other launches faded", outcomes[Outcome.FADED]),
        "dev_launches_unread": ("Other launches not read", outcomes[None]),
    }
    return {key: Figure.count(*count, facts.token.source) for key, count in counts.items()}


def moment(label: str, seconds: int, source: Source) -> Figure:
    return Figure.time(label, datetime.fromtimestamp(min(seconds, _LAST_TIME), UTC), source)


def _metadata(token: Token) -> dict[str, Figure]:
    figures = {}
    if token.name:
        figures["name"] = Figure.name("Name", token.name, token.source)
    if token.symbol:
        figures["symbol"] = Figure.name("Symbol", token.symbol, token.source)
    if token.decimals is not None:
        if token.supply is not None:
            supply = whole_units(token.supply, token.decimals)
            figures["supply"] = Figure.amount("Supply", supply, token.source)
        figures["decimals"] = Figure.count("Decimals", token.decimals, token.source)
    return figures


def _market(facts: TokenFacts) -> dict[str, Figure]:
    figures, token = {}, facts.token
    pools = facts.liquidity if isinstance(facts.liquidity, Liquidity) else None
    priced = next((each for each in (pools, facts.listing) if each and each.price_usd), None)
    if priced and (price := priced.price_usd):
        figures["price_usd"] = Figure.usd("Price", price, priced.source)
        if isinstance(token, Token) and token.supply is not None and token.decimals is not None:
            value = price * whole_units(token.supply, token.decimals)
            figures["market_value_usd"] = Figure.usd("Market value", value, priced.source)
    if age := facts.age:
        label = "Age" if age.exact else "Age at least"
        figures["age"] = Figure.duration(label, age.seconds, age.source)
    if facts.volume:
        figures["volume_usd"] = Figure.usd("Volume over the last day", *facts.volume)
    return figures
