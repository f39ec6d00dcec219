"""The `wallet_holdings` tool: what a wallet holds, what that would sell for, and its return."""

import asyncio
from contextlib import ExitStack, closing

from tick.domain.result import ToolResult
from tick.sources.deadline import Deadline
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.wallet.holdings import PortfolioReader
from tick.tools.wallet.holdings_report import HoldingsReport
from tick.tools.wallet.locate import locate_wallet

# This time is reserved for the report, which takes a moment with thousands of tokens.
_REPORT_SECONDS = 1


async def _run(arguments: AddressArguments, context: Context) -> ToolResult:
    chains, sources = context.chains, context.sources
    deadline = Deadline(context.deadline.at - _REPORT_SECONDS)
    where = await locate_wallet(chains, arguments.address, arguments.chain, deadline)
    with ExitStack() as stack:
        readings = [
            stack.enter_context(closing(PortfolioReader(chains, sources, wallet, deadline)))
            for wallet in where.wallets
        ]
        valued = await asyncio.gather(*(reading.valued for reading in readings))
        if any(part.positions for part in valued):
            context.publish(HoldingsReport(where, valued, complete=False).result())
        parts = await asyncio.gather(*(reading.whole for reading in readings))
    return HoldingsReport(where, parts, complete=True).result()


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
