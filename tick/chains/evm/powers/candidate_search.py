"""Step one: every power that the code appears to give and that its state does not rule out."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from tick.chains.evm.powers.bytecode.effort import TooIntricateError, bounded_effort
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.indirect_restrictions import Snares
from tick.chains.evm.powers.ledger import Ledger
from tick.chains.evm.powers.loading import Contracts
from tick.chains.evm.powers.mints import Mints
from tick.chains.evm.powers.outside import Outside
from tick.chains.evm.powers.payees import Payees
from tick.chains.evm.powers.restrictions import Restrictions
from tick.chains.evm.powers.revert_conditions import Gates
from tick.chains.evm.powers.scalings import Scalings
from tick.chains.evm.powers.seizures import Seizures
from tick.chains.evm.powers.taxes import Taxes
from tick.domain.power import PowerKind


@dataclass(frozen=True)
class Nomination:
    ledger: Ledger
    nominees: list[Nominee]
    has_rules: bool = False
    """Transfers are subject to more than balances and allowances."""
    has_size_rules: bool = False
    has_time_rules: bool = False


async def nominate(
    contracts: Contracts, token: Contract, supply: int, pools: frozenset[int]
) -> Nomination:
    try:
        ledger, gates, taxes, own = await asyncio.to_thread(_within, token, supply, pools)
    except TooIntricateError:
        return Nomination(Ledger(token), [Nominee(kind) for kind in PowerKind])
    consulted, relied_on = await asyncio.gather(
        Outside(contracts).nominees(ledger, gates, taxes),
        Payees(contracts, pools).nominees(ledger, gates),
    )
    nominees = own + consulted + relied_on
    sized, timed = any(g.is_sized for g in gates.rules), any(g.is_timed for g in gates.rules)
    stuck = not any(token.live[flow].keys() & ledger.moving(flow) for flow in ledger.transfers)
    return Nomination(ledger, nominees, stuck or bool(gates.rules), sized, timed)


@bounded_effort()
def _within(
    token: Contract, supply: int, pools: frozenset[int]
) -> tuple[Ledger, Gates, Taxes, list[Nominee]]:
    ledger = Ledger(token)
    access = Access(token, ledger.variables)
    taxes = Taxes(ledger, access, supply)
    gates = Gates(ledger, supply)
    nominees = [
        *Mints(ledger, access).nominees(),
        *Seizures(ledger, access, pools).nominees(),
        *Scalings(ledger, access).nominees(),
        *Restrictions(ledger, access, gates).nominees(),
        *Snares(ledger, access, gates).nominees(),
        *taxes.nominees(),
        *_unfollowed(ledger, access, gates, taxes),
    ]
    return ledger, gates, taxes, nominees


def _unfollowed(ledger: Ledger, access: Access, gates: Gates, taxes: Taxes) -> Iterator[Nominee]:
    """What could not be read is never ruled out."""
    token = ledger.token
    understood = any(map(ledger.moving, ledger.transfers))
    if token.is_opaque:
        yield from map(Nominee, PowerKind)
    elif not understood:
        yield from (Nominee(kind) for kind in PowerKind if kind is not PowerKind.UPGRADE)
    stakes = {
        PowerKind.MINT: ledger.balances.keys(),
        PowerKind.SEIZE: ledger.balances.keys(),
        PowerKind.RESTRICT: {part for gate in gates.rules for part in gates.settings(gate.test)},
        PowerKind.RAISE_TAX: taxes.rates,
    }
    for flow, live in token.live.items():
        for kind, parts in stakes.items():
            if (live or not flow.endings) and flow.missed & {part.variable[0] for part in parts}:
                yield Nominee(kind, Site(token, access, flow, list(flow.endings)))
