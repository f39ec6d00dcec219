"""Whether a token's code can tell one holder from another."""

import asyncio

from tick.chains.evm.powers.bytecode.effort import bounded_effort
from tick.chains.evm.powers.bytecode.places import fields, place
from tick.chains.evm.powers.bytecode.terms import CALLER, leaves
from tick.chains.evm.powers.contract import Contract, calls_in
from tick.chains.evm.powers.ledger import Ledger, Leg
from tick.chains.evm.powers.loading import token_contract
from tick.chains.evm.powers.revert_conditions import Gates
from tick.chains.evm.token_context import TokenContext, read_metadata
from tick.domain.unread import UnreadableError


async def treats_holders_alike(context: TokenContext) -> bool:
    """True only if a sale has no rules, asks no other contract, and reads no storage but balances
    and allowances. A test wallet's sale then stands for every holder's."""
    try:
        token, metadata = await asyncio.gather(token_contract(context), read_metadata(context))
        return await asyncio.to_thread(_is_uniform, token, metadata.supply or 0)
    except UnreadableError:
        return False


@bounded_effort()
def _is_uniform(token: Contract, supply: int) -> bool:
    ledger = Ledger(token)
    if token.is_opaque or not any(map(ledger.moving, ledger.transfers)):
        return False
    is_plain = len(ledger.balances) == 1 and all(
        _is_plain(ledger, leg) for leg in ledger.sale_calls
    )
    return is_plain and not Gates(ledger, supply).rules


def _is_plain(ledger: Ledger, leg: Leg) -> bool:
    flow = leg.flow
    known = {*ledger.variables, *(part.variable for part in ledger.supply)}
    if flow.read - {variable[0] for variable in known} or flow.cuts_loops or any(calls_in(flow)):
        return False
    # A list of barred wallets can hide in spare bits of a balance, or in an unused allowance.
    spent = {leg.sender, leg.recipient if leg == ledger.approval else CALLER}
    for test in flow.tests:
        parts = fields(test.condition) - ledger.balances.keys() - ledger.supply
        places = (place(leaf.args[0]) for leaf in leaves(test.condition, "load"))
        if any(part.variable not in ledger.allowances for part in parts) or any(
            variable in ledger.allowances and (len(spent) < 2 or set(keys) != spent)
            for variable, keys in places
        ):
            return False
    return True
