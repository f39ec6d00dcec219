"""Signs that a token's events, though read without error, do not tell what happened."""

from collections.abc import Sequence

from tick.chains.evm.history.event_decoder import Story
from tick.chains.evm.history.token_events import Deal
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.token_context import TokenContext
from tick.domain.history import Transfer
from tick.domain.holders import looks_like_market
from tick.domain.unread import Unread

SILENT = Unread("the token moves balances without logging it", "Treat its history as unknown.")
_FOREIGN_CURVE = Unread(
    "it was launched on a curve or an exchange that Tick cannot read", "Check it elsewhere."
)
# Rebasing and reflection leave crumbs in a pool that bots swap without a transfer.
_CRUMBS_DIVISOR = 100


async def doubt_about(context: TokenContext, story: Story) -> Unread | None:
    if story.unlogged * _CRUMBS_DIVISOR > ((await read_metadata(context)).supply or 0):
        return SILENT
    # Taken for transfers, a curve's sales would make every buyer a recipient of the dev's tokens.
    market = _two_way_recipient(story.events)
    if market and market not in story.vaults and market != context.address:
        code = await (await context.snapshot()).code(market)
        return None if is_wallet_code(code) else _FOREIGN_CURVE
    return None


def _two_way_recipient(events: Sequence[Deal]) -> str | None:
    """Who got the first mint, if several of those that it paid have paid it back."""
    transfers = [event for event in events if isinstance(event, Transfer)]
    if not transfers or transfers[0].sender:
        return None
    first = transfers[0].recipient
    moves = ((each.sender, each.recipient) for each in transfers)
    return first if first and looks_like_market(first, moves) else None
