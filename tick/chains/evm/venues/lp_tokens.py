"""Who holds the LP tokens of a pair."""

import asyncio
from collections import Counter
from collections.abc import Iterable

from tick.chains.evm.rpc import erc20
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import PoolLogs, read_pool_events
from tick.chains.evm.venues.provision import MOST_PROVIDERS, NEARLY_ALL, Holding, Provision
from tick.chains.evm.venues.venue import ask

_USUAL_BURNS = tuple(f"0x{address:040x}" for address in (0, 1, 0xDEAD))


async def lp_provision(snapshot: Snapshot, logs: PoolLogs, pair: str) -> Provision:
    async def holdings(holders: Iterable[str]) -> list[Holding]:
        async def holding(holder: str) -> Holding:
            return Holding(holder, await ask(snapshot, pair, erc20.BALANCE_OF, holder), pair)

        return [each for each in await asyncio.gather(*map(holding, holders)) if each.size]

    usual = {*_USUAL_BURNS, *snapshot.chain.lockers.kinds}
    supply, known = await asyncio.gather(
        ask(snapshot, pair, erc20.TOTAL_SUPPLY), holdings(sorted(usual))
    )
    if 100 * sum(holding.size for holding in known) >= NEARLY_ALL * supply:
        return Provision(known, supply)
    transfers = await read_pool_events(snapshot, logs, pair, erc20.TRANSFERRED)
    received: Counter[str] = Counter()
    for _, (sender, recipient, amount) in transfers.found:
        received.subtract({sender: amount})
        received.update({recipient: amount})
    others = [holder for holder, net in received.most_common() if net and holder not in usual]
    largest = [*known, *await holdings(others[:MOST_PROVIDERS])]
    scattered = 0 if transfers.unread else sum(received[each] for each in others[MOST_PROVIDERS:])
    return Provision(largest, supply, transfers.unread, scattered)
