"""Signs that a token's events, though read without error, do not tell what happened."""

from collections.abc import Sequence

from tick.chains.evm.history.event_decoder import EventDecoder
from tick.chains.evm.history.token_events import TokenEvent
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.metadata import read_metadata
from tick.chains.evm.token_context import TokenContext
from tick.domain.history import Transfer
from tick.domain.holders import looks_like_market
from tick.domain.unread import Unread

_UNLOGGED = Unread("the token moves balances without logging it", "Treat its history as unknown.")
_FOREIGN_CURVE = Unread(
    "it was launched on a curve or an exchange that Tick cannot read", "Check it elsewhere."
)
# Rebasing and reflection leave dust in a pool, which bots swap without a transfer.
_DUST_DIVISOR = 100


async def _validate(context: TokenContext, decoder: EventDecoder) -> Unread | None:
    """Return why the decoded events cannot be trusted although every read succeeded, or None."""
    if decoder.unlogged * _DUST_DIVISOR > ((await read_metadata(context)).supply or 0):
        return _UNLOGGED
    # If an unknown curve's trades were taken for transfers, every buyer would seem to have been
    # given tokens by the dev.
    market = _two_way_recipient(decoder.events)
    if market and market not in decoder.vaults and market != context.address:
        code = await (await context.snapshot()).code(market)
        return None if is_wallet_code(code) else _FOREIGN_CURVE
    return None


def _two_way_recipient(events: Sequence[TokenEvent]) -> str | None:
    """Return the first mint's recipient, if several of those it sent tokens to sent some back."""
    transfers = [event for event in events if isinstance(event, Transfer)]
    if not transfers or transfers[0].sender:
        return None
    first = transfers[0].recipient
    parties = ((each.sender, each.recipient) for each in transfers)
    return first if first and looks_like_market(first, parties) else None
