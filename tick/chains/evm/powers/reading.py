"""Reads a token's powers: runs the search, names the controllers, and reports limits in force."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from tick.chains.evm.market import read_market
from tick.chains.evm.powers.bytecode.cpu_budget import TooComplexError, compute
from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.callers import Caller, Callers
from tick.chains.evm.powers.candidate import Candidate
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.controllers import controller_of
from tick.chains.evm.powers.effects.harms import USUAL_HARM
from tick.chains.evm.powers.effects.harness import Wallets
from tick.chains.evm.powers.limits import read_limits
from tick.chains.evm.powers.loading import ContractLoader, address_of, token_contract
from tick.chains.evm.powers.plan import Plan
from tick.chains.evm.powers.relays import BRIDGED, BRIDGES, forged_senders, is_forwarder
from tick.chains.evm.powers.search.rounds import Search
from tick.chains.evm.powers.token_model import TokenModel
from tick.chains.evm.simulation.clock import read_clock
from tick.chains.evm.token_context import TokenContext, read_metadata
from tick.chains.evm.venues.venue import Pool
from tick.chains.shared_reads import prefetch
from tick.domain.check import Confidence
from tick.domain.power import (
    UNIDENTIFIED,
    Controller,
    ControllerKind,
    Power,
    PowerKind,
    Powers,
    gravest,
)
from tick.domain.unread import Unread, UnreadableError

_SEARCH_SECONDS = 4
_MOST_PREFETCHED = 6
_READ = "The token's code was read for what each function can do, and who can call it."
_TRIED = " Its functions were then tried in simulation; what was not proved is only possible."
_STOOD_IN = (
    " The node cannot simulate transactions, so contracts stood in for the callers, which a"
    " token can notice."
)
_STATELESS = " The token has no supply or no stored state, so no power could be tried."


async def read_powers(context: TokenContext) -> Powers:
    snapshot = await context.snapshot()
    token, metadata, pools = await asyncio.gather(
        token_contract(context), read_metadata(context), read_pools(context)
    )
    # A supply that is a constant in the code does not show that the token has state.
    is_blank = bool(token.slots) and not any(token.slots.values()) and not pools
    supply = 0 if is_blank else metadata.supply or 0
    token = token if supply else replace(token, has_state=False)
    context.methods["powers"] = _READ
    codes = map(snapshot.code, _likely_senders(token, pools) if supply else ())
    context.start(_likely_senders, lambda: prefetch(*codes))
    try:
        return await _read(context, token, supply, pools)
    except TooComplexError:
        return Powers(snapshot.source, tuple(_as_power(Candidate(kind)) for kind in PowerKind))


def _likely_senders(token: Contract, pools: Sequence[Pool]) -> list[str]:
    """Guess whose code the trials will need, so that it comes while they are being planned."""
    accounts = [address_of(each) for each in token.named_accounts[:_MOST_PREFETCHED]]
    for pool in pools[:1] if accounts else ():
        accounts += [pool.address, *[pool.router] * token.makes_calls]
    return accounts


async def read_pools(context: TokenContext) -> list[Pool]:
    """Return the token's pools, deepest first."""
    with suppress(UnreadableError):
        return [pool for pool in (await read_market(context)).pools if pool.depth]
    return []


async def _read(
    context: TokenContext, token: Contract, supply: int, pools: Sequence[Pool]
) -> Powers:
    snapshot, wallets = await context.snapshot(), Wallets()
    with ExitStack() as reads:
        loader = reads.enter_context(closing(ContractLoader(snapshot)))
        callers = reads.enter_context(closing(Callers(context, wallets.stranger)))
        plan = Plan(TokenModel(token), supply, pools)
        await plan.make(loader, callers, wallets)
        search, names = (
            Search(snapshot, plan, await read_clock(context)),
            _Controllers(loader, plan),
        )
        limits, _, _ = await asyncio.gather(
            read_limits(snapshot, plan), _run(search, plan), names.find(_named_first(plan))
        )
        is_stuck = not isinstance(limits, Unread) and any(each.stops_all for each in limits)
        settings = await compute(lambda: list(search.candidates(is_stuck=is_stuck)))
        candidates = [*plan.suspicions.candidates, *settings]
        suspects = [
            (each, caller) for each in candidates for caller in await _callers(each, plan, callers)
        ]
        proved = [(attempt.caller, attempt.entry.flow) for attempt in search.calls.proofs.values()]
        possible = [(c, each.site.flow if each.site else None) for each, c in suspects if c]
        await names.find([*proved, *possible])
    if names.dead - token.dead_addresses:
        without = replace(token, dead_addresses=token.dead_addresses | names.dead)
        powers = await _read(context, without, supply, pools)
        bridged = [BRIDGED] * any(int(each, 16) in names.dead for each in BRIDGES)
        return replace(
            powers,
            found=gravest([*powers.found, *names.forgeries]),
            conditions=(*powers.conditions, *bridged),
        )
    tried = (
        _STATELESS
        if not supply
        else ""
        if plan.is_plain
        else _TRIED + _STOOD_IN * search.calls.stood_in
    )
    context.methods["powers"] = _READ + tried
    found = list(_proven(search, plan, names))
    done = {(harm.kind, flow) for harm, _, flow in search.calls.proofs}
    found += (
        _as_power(each, names.of(caller) if caller else UNIDENTIFIED)
        for each, caller in suspects
        if (each.kind, each.site and each.site.flow) not in done
    )
    if isinstance(limits, Unread):
        return Powers(snapshot.source, gravest(found), unread={PowerKind.RESTRICT: limits})
    return Powers(snapshot.source, gravest(found), tuple(each.condition for each in limits))


async def _run(search: Search, plan: Plan) -> None:
    if plan.harness.supply and not plan.is_plain:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SEARCH_SECONDS):
                await search.run()


def _named_first(plan: Plan) -> list[tuple[Caller, FlowGraph]]:
    """Return the callers that are likely to be reported, to identify them during the search."""
    entries = (each for each in plan.entries.values() if each.kinds or not each.site.is_open)
    return [(c, entry.flow) for entry in entries for c in entry.callers if c.is_certain]


async def _callers(candidate: Candidate, plan: Plan, callers: Callers) -> Sequence[Caller | None]:
    """Return those who are known to pass a candidate's guards, or else None."""
    if candidate.account:
        return [Caller(candidate.account)]
    site = candidate.site
    with suppress(UnreadableError):
        if site and plan.harness.supply and not site.is_open:
            return [
                each
                for each in await callers.of(site)
                if each.is_certain and each.address not in plan.passive
            ] or [None]
    return [None]


class _Controllers:
    def __init__(self, loader: ContractLoader, plan: Plan) -> None:
        self._loader, self._plan = loader, plan
        self.forgeries: list[Power] = []
        self._known: dict[str, Controller] = {}
        self.dead: set[int] = set()
        """Callers that turned out to have no power: they can make no call, or only relay one."""

    def of(self, caller: Caller) -> Controller:
        return (
            Controller(ControllerKind.ANYONE) if caller.is_anyone else self._known[caller.address]
        )

    async def find(self, callers: Iterable[tuple[Caller, FlowGraph | None]]) -> None:
        new = {
            c.address: flow
            for c, flow in callers
            if not c.is_anyone and c.address not in self._known
        }
        await asyncio.gather(*map(self._identify, new, new.values()))

    async def _identify(self, address: str, flow: FlowGraph | None) -> None:
        self._known[address] = Controller(ControllerKind.UNKNOWN, address)
        with suppress(UnreadableError):
            controller = await controller_of(self._loader, address, flow.selector if flow else None)
            is_contract = controller == Controller(ControllerKind.CONTRACT, address)
            if is_contract and await is_forwarder(self._loader, self._plan, address):
                self.forgeries += await forged_senders(self._loader.snapshot, self._plan, address)
                self.dead.add(int(address, 16))
            elif controller and address not in BRIDGES:
                self._known[address] = controller
            else:
                self.dead.add(int(address, 16))


def _proven(search: Search, plan: Plan, names: _Controllers) -> Iterator[Power]:
    worded: dict[tuple[PowerKind, FlowGraph], str] = {
        (c.kind, c.site.flow): c.action
        for c in plan.suspicions.candidates
        if c.site and c.kind not in (PowerKind.SEIZE, PowerKind.MINT)
    }
    for wallet, harm in search.refusers.items():
        controller = names.of(Caller(wallet))
        yield Power(harm.kind, harm.action, controller, Confidence.PROVEN, harm.limited)
    open_to_all = {
        (harm, flow) for (harm, _, flow), a in search.calls.proofs.items() if a.caller.is_anyone
    }
    for (harm, _, flow), attempt in search.calls.proofs.items():
        if (harm, flow) in open_to_all and not attempt.caller.is_anyone:
            continue
        if search.calls.is_overcharge(harm, flow):
            continue
        action = (not harm.limited and worded.get((harm.kind, flow))) or harm.action
        yield Power(harm.kind, action, names.of(attempt.caller), Confidence.PROVEN, harm.limited)


def _as_power(candidate: Candidate, controller: Controller = UNIDENTIFIED) -> Power:
    action = candidate.action or USUAL_HARM[candidate.kind].action
    confidence = Confidence.PROVEN if candidate.shown_by else Confidence.POSSIBLE
    return Power(
        candidate.kind, action, candidate.shown_by or controller, confidence, candidate.limited
    )
