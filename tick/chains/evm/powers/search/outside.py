"""Tries what needs no call to the token: time passing, and a wallet that takes on code."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from tick.chains.evm.identify import DELEGATION_PREFIX, is_wallet_code
from tick.chains.evm.powers.candidate import Candidate
from tick.chains.evm.powers.effects.engine import (
    Trial,
)
from tick.chains.evm.powers.effects.harms import (
    BLOCKS,
    DRAINS_POOL,
    REBASES,
    REFUSES,
    VETOES,
    Harm,
    burns_pool,
    harms,
    trade_harms,
)
from tick.chains.evm.powers.effects.harness import REVERTING_CODE, Observation
from tick.chains.evm.powers.plan import Plan
from tick.chains.evm.powers.search.runner import (
    WAITS,
    Runner,
)
from tick.chains.evm.powers.search.states import by_itself
from tick.chains.evm.rpc.calls import Override
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot
from tick.domain.power import UNIDENTIFIED
from tick.domain.unread import UnreadableError

_MOST_DEADLINES = 4
# Code that answers any call with 1, with 0, and by reverting.
_YES = "600160005260206000f3"
_REFUSALS = {"60206000f3": VETOES, REVERTING_CODE: REFUSES}


async def let_time_pass(plan: Plan, runner: Runner) -> dict[Harm, Candidate]:
    """Have the test holder buy, wait, and trade, with no call by anyone else."""
    harness, found = plan.harness, dict[Harm, Candidate]()
    if not plan.inputs.is_timed:
        return found
    experiment = runner.experiment(True, buys=True)
    waits = sorted({*WAITS, *plan.inputs.deadlines[:_MOST_DEADLINES]})
    # A burn that is due now is made by these, so that one a minute later shows its pace.
    spent = Trial(extras=()), Trial(tuple(harness.round_trip))
    tries = [(spent[0], 60), *((spent[0], wait) for wait in waits)]
    tries += [(spent[1], 60)] * plan.suspicions.burns_pool
    results = await asyncio.gather(*(runner.replay(experiment, *each) for each in tries))
    soon, *later = results[: len(waits) + 1]
    for seen in filter(None, later) if soon else ():
        assert soon
        for harm in (each for each in harms(harness, soon, seen) if each is not REBASES):
            found[harm] = replace(by_itself(harm), shown_by=UNIDENTIFIED)
        soon = soon._replace(
            taxes={t: seen.taxes[t] if n is None else n for t, n in soon.taxes.items()}
        )
    if plan.suspicions.burns_pool and (
        None in results[:-1]
        or any(burns_pool(seen) for seen in results if seen)
        or (results[-1] and results[-1].pool_burns)
    ):
        found.setdefault(DRAINS_POOL, by_itself(DRAINS_POOL))
    elif None in results[: len(waits) + 1] and plan.inputs.deadlines:
        found.setdefault(BLOCKS, by_itself(BLOCKS))
    return found


async def try_refusal(snapshot: Snapshot, plan: Plan, runner: Runner, wallet: str) -> Harm | None:
    """Have a wallet delegate, by EIP-7702, to code that says yes, that says no, and that
    reverts. On a chain without EIP-7702 all three revert, which proves nothing."""
    experiment = runner.experiment(True)

    async def delegated_to(code: str) -> Observation | None:
        own = {
            (stub := fresh_wallet()): Override(code=bytes.fromhex(code)),
            wallet: Override(code=DELEGATION_PREFIX + bytes.fromhex(stub[2:])),
        }
        changed = replace(experiment, overrides={**experiment.overrides, **own})
        return await runner.replay(changed, Trial(), 0)

    with suppress(UnreadableError):
        if not is_wallet_code(await snapshot.code(wallet)):
            return None
        accepting, *others = await asyncio.gather(*map(delegated_to, (_YES, *_REFUSALS)))
        for harm, seen in zip(_REFUSALS.values(), others, strict=True):
            if accepting and seen and BLOCKS in trade_harms(plan.harness, accepting, seen):
                return harm
    return None
