"""The rules on transfers that are in force, whoever set them."""

from collections.abc import Iterator

from tick.chains.evm.powers.harness import Errand, Route, Taxes, holder_is_stuck
from tick.domain.figure import Figure, Source
from tick.domain.power import Condition, PowerKind

_STOPPED = "Transfers by ordinary holders fail at present."
_COOLDOWN = "A wallet must wait between trades: a repeat straight after the first one failed."
_LIMIT = "Transfers are limited in size: one of {transfer_limit} of the supply failed."


def limits_in_force(taxes: Taxes, source: Source, *, timed: bool) -> Iterator[Condition]:
    """A sale that fails by itself is for the sale check to report. `timed` says that some
    rule reads the clock, without which a repeat that fails is no cooldown."""
    failed = {errand for errand, tax in taxes.items() if tax is None}
    working = {errand.route for errand in taxes if Errand(errand.route) not in failed}
    if holder_is_stuck(taxes):
        yield Condition(PowerKind.RESTRICT, _STOPPED, blocks_holders=Route.BUY in working)
        return
    hindered = [errand for errand in failed if errand.route in working]
    if timed and any(errand.repeats for errand in hindered):
        yield Condition(PowerKind.RESTRICT, _COOLDOWN, blocks_holders=False)
    if shares := [errand.share for errand in hindered if errand.share]:
        figure = Figure.percent("Refused transfer", min(shares), source)
        yield Condition(PowerKind.RESTRICT, _LIMIT, False, figures={"transfer_limit": figure})
