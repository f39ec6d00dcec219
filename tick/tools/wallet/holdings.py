"""A wallet's balances in all assets."""

from tick.domain.holding import Holdings
from tick.domain.unread import Unread
from tick.sources import deadline as clock
from tick.sources.deadline import Deadline
from tick.sources.hub import Sources
from tick.tools.wallet.locate import Wallet

# Of the time left. The rest is for pricing them.
_SHARE = 0.35


async def read_holdings(sources: Sources, wallet: Wallet, deadline: Deadline) -> Holdings | Unread:
    """What was cut is in `Holdings.unread`."""
    if not wallet.evm:
        from tick.chains.solana.wallet.holdings import read_solana_holdings

        return await deadline.read(read_solana_holdings(wallet.chain, sources, wallet.address))
    from tick.chains.evm.wallet.holdings import read_evm_holdings

    end = clock.now() + deadline.seconds_left * _SHARE
    return await deadline.read(read_evm_holdings(wallet.evm, end))
