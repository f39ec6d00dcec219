"""What became of the other tokens that a dev launched."""

import asyncio
from decimal import Decimal

from tick.chains.base import ChainReader, TokenProbe
from tick.domain.amounts import share
from tick.domain.history import EarlierLaunch, Launch
from tick.domain.unread import Unread
from tick.sources.deadline import Deadline
from tick.tools.launch.following import follow_wallets
from tick.tools.launch.rules.activity import Activity
from tick.tools.launch.rules.dev import dev_activity
from tick.tools.launch.rules.record import Record

_MOST_FOLLOWED = 6
_NOT_FOLLOWED = Unread(
    "only the dev's latest launches are followed", "Check the others by address."
)
_END_OF_TIME = 2**62


async def earlier_launches(
    reader: ChainReader, launch: Launch, deadline: Deadline
) -> list[EarlierLaunch] | Unread:
    """Newest first."""
    listed = await deadline.read(reader.launches_by(launch.deployer))
    if isinstance(listed, Unread):
        return listed
    others = [each for each in listed if each.token != launch.token]
    followed = await asyncio.gather(
        *(_follow(reader.probe(each.token), each, deadline) for each in others[:_MOST_FOLLOWED])
    )
    rest = (EarlierLaunch(each, None, None, _NOT_FOLLOWED) for each in others[_MOST_FOLLOWED:])
    return [*followed, *rest]


async def _follow(probe: TokenProbe, launch: Launch, deadline: Deadline) -> EarlierLaunch:
    try:
        liquidity, (symbol, sold) = await asyncio.gather(
            deadline.read(probe.liquidity()), _dev_sales(probe, launch, deadline)
        )
    finally:
        probe.close()
    return EarlierLaunch(launch, symbol, sold, liquidity)


async def _dev_sales(
    probe: TokenProbe, launch: Launch, deadline: Deadline
) -> tuple[str | None, tuple[Decimal, Decimal] | None]:
    token = await deadline.read(probe.token())
    if isinstance(token, Unread) or not token.supply:
        return None, None
    nothing = Activity((), token.supply)
    record = Record(token.source, token.supply, launch, nothing, gap=(launch.time, _END_OF_TIME))
    dev = dev_activity(await follow_wallets(probe, record, [launch.deployer], deadline), launch)
    most = token.supply if dev.unread else dev.flow.most_sold + dev.strayed
    return token.symbol, (share(dev.flow.most_sold, token.supply), share(most, token.supply))
