"""What a wallet holds, what it would sell for, and how it is doing."""

import asyncio
from contextlib import ExitStack, closing

from tick.domain.result import ToolResult
from tick.sources.deadline import Deadline
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.wallet.holdings import PartReading
from tick.tools.wallet.holdings_report import Report
from tick.tools.wallet.locate import locate_wallet

# Kept back for the sums, which take a moment with thousands of tokens.
_REPORT_SECONDS = 1


async def _run(arguments: AddressArguments, context: Context) -> ToolResult:
    chains, sources = context.chains, context.sources
    deadline = Deadline(context.deadline.at - _REPORT_SECONDS)
    where = await locate_wallet(chains, arguments.address, arguments.chain, deadline)
    with ExitStack() as stack:
        readings = [
            stack.enter_context(closing(PartReading(chains, sources, wallet, deadline)))
            for wallet in where.wallets
        ]
        valued = await asyncio.gather(*(reading.valued for reading in readings))
        if any(part.positions for part in valued):
            context.publish(Report(where, valued, complete=False).result())
        parts = await asyncio.gather(*(reading.whole for reading in readings))
    return Report(where, parts, complete=True).result()


TOOL = Tool(
    name="wallet_holdings",
    description=(
        "Values a wallet's coin and tokens at what they would really sell for, with the total, "
        "each holding's weight and part in the last day's return, profit and loss, and the share "
        "in flagged tokens. Takes a wallet's address or ENS name, never a token's."
    ),
    arguments=AddressArguments,
    run=_run,
    example={"address": "vitalik.eth"},
)
