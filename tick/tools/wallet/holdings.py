"""A wallet's balances in all assets."""

from tick.domain.holding import Holdings
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet

# Of the time left. The rest is for pricing them.
_SHARE = 0.35


async def read_holdings(wallet: Wallet, deadline: Deadline) -> Holdings | Unread:
    """What was cut is in `Holdings.unread`."""
    end = clock.now() + deadline.seconds_left * _SHARE
    return await deadline.read(wallet.probe.holdings(end))
