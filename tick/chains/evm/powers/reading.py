"""Nominates from the code, proves by simulation, and says who holds each power."""

import asyncio
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from tick.chains.evm.market import read_market
from tick.chains.evm.powers.callers import Callers
from tick.chains.evm.powers.candidate_search import Nomination, nominate
from tick.chains.evm.powers.harness import Stage
from tick.chains.evm.powers.inquiry import Inquiry
from tick.chains.evm.powers.limits import limits_in_force
from tick.chains.evm.powers.loading import Contracts, token_contract
from tick.chains.evm.powers.scripts import Scripts
from tick.chains.evm.powers.trial import Trial
from tick.chains.evm.token_context import TokenContext, read_metadata
from tick.domain.power import Condition, PowerKind, Powers
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

_PROOF_SECONDS = 4
_READ = "The token's code was read for what each function can do, and who can call it."
_TRIED = " Each power found was then tried in simulation; what was not proved is only possible."
_RELAYED = (
    " The node cannot simulate transactions, so contracts stood in for the callers, which a"
    " token can notice."
)
_STATELESS = " The token has no supply or no stored state, so no power could be tried."


async def read_powers(context: TokenContext) -> Powers:
    snapshot = await context.snapshot()
    token, metadata, pools = await asyncio.gather(
        token_contract(context), read_metadata(context), _pools(context)
    )
    # A supply that is a constant of the code says nothing of the state.
    is_blank = bool(token.slots) and not any(token.slots.values()) and not pools
    supply = 0 if is_blank else metadata.supply or 0
    token = replace(token, has_state=supply > 0)
    pooled = frozenset(int(pool, 16) for pool in pools)
    with ExitStack() as reads:
        contracts = reads.enter_context(closing(Contracts(snapshot)))
        nomination = await nominate(contracts, token, supply, pooled)
        scripts = Scripts(snapshot)
        stage = Stage(nomination.ledger, supply, pools[0] if pools else None)
        trial = reads.enter_context(closing(Trial(stage, scripts, nomination.has_size_rules)))
        inquiry = Inquiry(
            contracts, reads.enter_context(closing(Callers(context, stage.accomplice))), trial
        )
        context.methods["powers"] = _READ
        if not supply:
            context.methods["powers"] += _STATELESS
            return Powers(snapshot.source, tuple(inquiry.powers(nomination.nominees)))
        limits, _ = await asyncio.gather(
            _limits(context, nomination, trial), _inquire(inquiry, nomination)
        )
        if nomination.nominees:
            context.methods["powers"] += _TRIED + (_RELAYED if scripts.relayed else "")
        if inquiry.gone:
            token = replace(token, gone=token.gone | inquiry.gone)
            nomination = await nominate(contracts, token, supply, pooled)
    found = tuple(inquiry.powers(nomination.nominees))
    if isinstance(limits, Unread):
        return Powers(snapshot.source, found, unread={PowerKind.RESTRICT: limits})
    return Powers(snapshot.source, found, limits)


async def _pools(context: TokenContext) -> list[str]:
    """The deepest first."""
    try:
        market = await read_market(context)
    except UnreadableError:
        return []
    return [pool.address for pool in market.pools if pool.depth]


async def _inquire(inquiry: Inquiry, nomination: Nomination) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PROOF_SECONDS):
            await inquiry.run(nomination.nominees)


async def _limits(
    context: TokenContext, nomination: Nomination, trial: Trial
) -> tuple[Condition, ...] | Unread:
    if not nomination.has_rules:
        return ()
    if trial.stage.holder_slot is None and trial.stage.pool is None:
        return Unread("no holder could be simulated", "Check it elsewhere before you trade.")
    try:
        async with asyncio.timeout(_PROOF_SECONDS):
            taxes = await trial.as_things_are()
    except TimeoutError:
        return TIMED_OUT
    except UnreadableError as error:
        return error.unread
    source = (await context.snapshot()).source
    return tuple(limits_in_force(taxes, source, timed=nomination.has_time_rules))
