"""A wallet's balances in all assets."""

from tick.config.chain import Chain
from tick.domain.holding import Holdings
from tick.domain.unread import Unread
from tick.gather.deadline import Deadline
from tick.sources import clock
from tick.sources.hub import Sources

# Of the time left. The rest is for pricing them.
_SHARE = 0.35


async def read_holdings(
    chain: Chain, sources: Sources, wallet: str, deadline: Deadline
) -> Holdings | Unread:
    """What was cut is in `Holdings.unread`."""
    if chain.family == "solana":
        from tick.chains.solana.wallet.holdings import read_solana_holdings

        return await deadline.read(read_solana_holdings(chain, sources, wallet))
    from tick.chains.evm.wallet.holdings import read_evm_holdings

    end = clock.now() + deadline.seconds_left * _SHARE
    return await deadline.read(read_evm_holdings(chain, sources, wallet, end))
