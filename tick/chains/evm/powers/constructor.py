"""Reads a token's constructor for the accounts that it gives a balance or an allowance.

Such an address can be computed, so that it stands in no log and nowhere in the creation's bytes.
"""

from typing import NamedTuple

from tick.chains.evm.powers.bytecode.calls import Code
from tick.chains.evm.powers.bytecode.cpu_budget import current_budget
from tick.chains.evm.powers.bytecode.explorer import Explorer
from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.bytecode.terms import CALLER, ORIGIN, THIS
from tick.chains.evm.powers.token_model import TokenModel

_STEPS = 200_000


class Grants(NamedTuple):
    accounts: list[int]
    has_unknown_spender: bool = False
    """Whether it lets an address that could not be worked out spend another's tokens."""


def grants_in(creation_code: bytes, sender: str, model: TokenModel) -> Grants:
    flow = FlowGraph(None, "", ())
    Explorer(Code(creation_code, current_budget()), flow, _STEPS).run()
    env = model.token.env_now(dict.fromkeys((CALLER, ORIGIN), int(sender, 16)))
    accounts, has_unknown_spender = [], False
    for write in dict.fromkeys(w for ending in flow.endings.values() for w in ending.writes):
        variable, keys = write.location
        if variable not in model.variables or write.word == 0 or not keys:
            continue
        if (account := env.exact(keys[-1])) is not None:
            accounts.append(account)
        elif variable in model.allowances and keys[0] not in (CALLER, THIS):
            has_unknown_spender = True
    return Grants(accounts, has_unknown_spender)
