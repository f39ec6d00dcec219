"""A wallet's transfers and trades in all assets, newest first for as far as time allows."""

from tick.domain.activity import Activity
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.deadline import Deadline
from tick.tools.wallet.locate import Wallet

# Of the time left. The rest is for what callers read next: prices and counterparties.
_SHARE = 0.55


async def read_activity(
    wallet: Wallet, deadline: Deadline, seconds: int | None = None
) -> Activity | Unread:
    """`seconds` counts back from the head block's time; without it, the wallet's whole life.
    What was cut is in `Activity.gaps`."""
    end = clock.now() + deadline.seconds_left * _SHARE
    return await deadline.read(wallet.probe.activity(seconds, end))
