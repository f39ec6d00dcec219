"""The dollar price of a chain's own coin."""

from contextlib import closing

from tick.config.chain import Chain
from tick.domain.holding import Price
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.tools.declaration import Context

# Stands in for an unknown signer where only prices are read.
NOBODY = {"evm": "0x" + "00" * 19 + "01", "solana": "1" * 32}


async def coin_price(context: Context, chain: Chain) -> Price | Unread:
    read = context.deadline.read
    probe = await read(context.chains.reader(chain).wallets().probe(NOBODY[chain.family]))
    if isinstance(probe, Unread):
        return probe
    with closing(probe.appraiser()) as appraiser:
        return await read(appraiser.cash_price(chain.wrapped_native or NATIVE))
