"""The rules on transfers that are in force, whoever set them."""

from collections.abc import Iterator

from tick.chains.evm.powers.harness import (
    TestTransfer,
    TransferResults,
    TransferRoute,
    holder_is_stuck,
)
from tick.domain.figure import Figure, Source
from tick.domain.power import Condition, PowerKind

_STOPPED = "Transfers by ordinary holders fail at present."
_COOLDOWN = "A wallet must wait between trades: a repeat straight after the first one failed."
_LIMIT = "Transfers are limited in size: one of {transfer_limit} of the supply failed."


def _limits_in_force(taxes: TransferResults, source: Source, *, timed: bool) -> Iterator[Condition]:
    """Yield the transfer rules that are in force now, whoever set them.

    A sale that alone fails is left to the sale check. `timed` says that some rule reads the clock;
    without that, a failed repeat is no cooldown.
    """
    failed = {transfer for transfer, tax in taxes.items() if tax is None}
    working = {transfer.route for transfer in taxes if TestTransfer(transfer.route) not in failed}
    if holder_is_stuck(taxes):
        yield Condition(PowerKind.RESTRICT, _STOPPED, blocks_holders=TransferRoute.BUY in working)
        return
    hindered = [transfer for transfer in failed if transfer.route in working]
    if timed and any(transfer.repeats for transfer in hindered):
        yield Condition(PowerKind.RESTRICT, _COOLDOWN, blocks_holders=False)
    if shares := [transfer.share for transfer in hindered if transfer.share]:
        figure = Figure.percent("Refused transfer", min(shares), source)
        yield Condition(PowerKind.RESTRICT, _LIMIT, False, figures={"transfer_limit": figure})
