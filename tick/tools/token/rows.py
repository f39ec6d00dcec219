"""A token result's tables, from which its charts are drawn."""

from collections.abc import Iterator, Sequence

from tick.domain.amounts import share
from tick.domain.figure import Figure, Source, Subject
from tick.domain.history import EarlierLaunch
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.result import Row
from tick.domain.token import Token
from tick.domain.unread import Unread
from tick.tools.launch.holder_map import HolderMap
from tick.tools.launch.rules.dev import DevActivity
from tick.tools.launch.rules.dev_check import outcome_of
from tick.tools.launch.rules.insiders import Insiders
from tick.tools.launch.rules.wash import Wash
from tick.tools.launch.timeline import timeline
from tick.tools.shared.rows import row_about
from tick.tools.token.figures import moment
from tick.tools.token.rules.facts import TokenFacts
from tick.tools.token.rules.scope import Scope

MOST_ROWS = 100
_FEW_ROWS = 25


def tables(facts: TokenFacts, scope: Scope, chain: str) -> dict[str, list[Row]]:
    found = facts.insiders if isinstance(facts.insiders, Insiders) else None
    holders = facts.holders if isinstance(facts.holders, Holders) else None
    brief = Scope.VERDICT_ONLY in scope
    most = MOST_ROWS if Scope.HOLDER_LINKS in scope else _FEW_ROWS
    holder_map = HolderMap(holders, found, most)
    data = holder_map.tables(MOST_ROWS)
    if found and scope & (Scope.BUNDLE | Scope.DEV):
        data["timeline"] = timeline(found, holder_map, _FEW_ROWS if brief else MOST_ROWS)
    if found and Scope.DEV in scope and isinstance(found.dev, DevActivity):
        data["dev_wallets"] = list(_dev_wallets(found.dev))
    if found and Scope.WASH in scope and isinstance(found.wash, Wash):
        data["washers"] = list(_washers(found.wash))
    if not isinstance(facts.earlier, Unread) and isinstance(facts.token, Token):
        data["dev_launches"] = list(_launches(facts.earlier, chain, facts.token.source))
    if isinstance(facts.liquidity, Liquidity):
        data["pools"] = list(_pools(facts.liquidity))
    return {name: rows for name, rows in data.items() if rows}


def _dev_wallets(dev: DevActivity) -> Iterator[Row]:
    flow = dev.flow
    for wallet, _ in (dev.holdings + flow.sales).most_common(_FEW_ROWS):
        amounts = {"received": flow.got, "held": dev.holdings, "sold": flow.sales}
        yield {
            "address": Figure.address("Wallet with the dev's tokens", wallet, dev.source),
            "role": "dev" if wallet == dev.launch.deployer else "dev recipient",
            **{
                key: Figure.percent(key.capitalize(), share(each[wallet], dev.supply), dev.source)
                for key, each in amounts.items()
            },
        }


def _washers(wash: Wash) -> Iterator[Row]:
    source = wash.source
    for washer in wash.washers[:_FEW_ROWS]:
        yield {
            "address": Figure.address("Washing wallet", washer.wallets[0], source),
            "wallets": Figure.count("Wallets in its group", len(washer.wallets), source),
            "round_trips": Figure.count("Round trips", washer.trips, source),
            "share": Figure.percent("Share of volume", share(washer.volume, wash.volume), source),
        }


def _launches(launches: Sequence[EarlierLaunch], chain: str, source: Source) -> Iterator[Row]:
    for earlier in launches[:MOST_ROWS]:
        token, sold = earlier.launch.token, earlier.dev_sold
        cells: Row = {
            "address": Figure.address("Other launch", token, source),
            "symbol": Figure.name("Symbol", earlier.symbol, source) if earlier.symbol else None,
            "time": moment("Launched", earlier.launch.time, source),
            "outcome": outcome_of(earlier) or "not read",
            "dev_sold": Figure.percent("Sold by the dev", sold[0], source) if sold else None,
        }
        if sold and sold[0] != sold[1]:
            cells["dev_sold"] = Figure.percent("Sold by the dev at least", sold[0], source)
        yield row_about(Subject(kind="token", chain=chain, address=token), cells)


def _pools(liquidity: Liquidity) -> Iterator[Row]:
    source = liquidity.source
    for pool in liquidity.pools[:_FEW_ROWS]:
        largest = max(pool.stakes, key=lambda stake: stake.share, default=None)
        yield {
            "address": Figure.address("Pool", pool.address, source),
            "venue": Figure.words("Venue", pool.venue, source),
            "quote": Figure.address("Quote asset", pool.quote, source),
            "liquidity_usd": None if pool.usd is None else Figure.usd("Depth", pool.usd, source),
            "fee": None if pool.fee is None else Figure.percent("Pool fee", pool.fee, source),
            "custody": largest.custody if largest else None,
            "custody_share": Figure.percent("Stake", largest.share, source) if largest else None,
            "removed": pool.removed,
            "avoid": pool.is_trap,
        }
