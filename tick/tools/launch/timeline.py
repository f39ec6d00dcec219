"""The rows of a launch timeline: the launch, the opening's buys, and what insiders did after."""

import heapq

from tick.domain.amounts import share
from tick.domain.figure import Figure
from tick.domain.history import ChainEvent, Trade
from tick.domain.result import Row
from tick.tools.launch.holder_map import HolderMap
from tick.tools.launch.rules.dev import DevActivity
from tick.tools.launch.rules.insiders import Insiders
from tick.tools.token.figures import moment


def timeline(found: Insiders, holder_map: HolderMap, most_rows: int) -> list[Row]:
    """The largest trades of those wallets, in the chain's order."""
    record, roles = found.record, _roles(found)
    trades = [each for each in enumerate(record.activity.trades) if each[1].trader in roles]
    largest = sorted(heapq.nlargest(most_rows - 1, trades, key=lambda each: each[1].amount))

    def row(event: ChainEvent, action: str, wallet: str, amount: int | None) -> Row:
        part = None if amount is None else share(amount, record.supply)
        return {
            "time": moment("Time", event.time, record.source),
            "block": str(event.block),
            "action": action,
            "address": Figure.address("Wallet", wallet, record.source),
            "role": roles[wallet],
            "group": holder_map.group(wallet),
            "share": None
            if part is None
            else Figure.percent("Share of supply", part, record.source),
        }

    launch = [row(record.launch, "launch", record.launch.deployer, None)] if record.launch else []
    return launch + [row(each, _side(each), each.trader, each.amount) for _, each in largest]


def _side(trade: Trade) -> str:
    return "buy" if trade.is_buy else "sell"


def _roles(found: Insiders) -> dict[str, str]:
    """A wallet with several has the last."""
    bundles, dev = found.bundles, found.dev
    sellers = dev.flow.sales if isinstance(dev, DevActivity) else {}
    # One who sold mostly tokens of its own is not the dev's, whatever it was sent.
    recipients = [each for each, n in sellers.items() if 2 * n > found.record.activity.sold[each]]
    return {
        **dict.fromkeys(bundles.opening.bought, "early buyer"),
        **dict.fromkeys(bundles.opening.first_block_buyers, "sniper"),
        **dict.fromkeys(recipients, "dev recipient"),
        **dict.fromkeys(bundles.bundled, "bundled"),
        **dict.fromkeys(bundles.dev_linked, "linked to the dev"),
        **dict.fromkeys(filter(None, [found.record.dev]), "dev"),
    }
