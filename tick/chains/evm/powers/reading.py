"""Reads a token's powers: finds candidates, proves them, and reports the limits in force."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from tick.chains.evm.market import read_market
from tick.chains.evm.powers.finders.search import SearchResult, find_candidates
from tick.chains.evm.powers.loading import ContractLoader, token_contract
from tick.chains.evm.powers.proof.callers import Callers
from tick.chains.evm.powers.proof.harness import (
    Harness,
    TestTransfer,
    TransferResults,
    TransferRoute,
    holder_is_stuck,
)
from tick.chains.evm.powers.proof.prover import CallSimulator, Prover
from tick.chains.evm.powers.proof.verifier import Verifier
from tick.chains.evm.token_context import TokenContext, read_metadata
from tick.domain.figure import Figure, Source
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

_STOPPED = "Transfers by ordinary holders fail at present."
_COOLDOWN = "A wallet must wait between trades: a repeat straight after the first one failed."
_LIMIT = "Transfers are limited in size: one of {transfer_limit} of the supply failed."


async def read_powers(context: TokenContext) -> Powers:
    snapshot = await context.snapshot()
    token, metadata, pools = await asyncio.gather(
        token_contract(context), read_metadata(context), _pools(context)
    )
    # A supply that is a constant in the code does not show that the token has state.
    is_blank = bool(token.slots) and not any(token.slots.values()) and not pools
    supply = 0 if is_blank else metadata.supply or 0
    token = replace(token, has_state=supply > 0)
    pooled = frozenset(int(pool, 16) for pool in pools)
    with ExitStack() as reads:
        loader = reads.enter_context(closing(ContractLoader(snapshot)))
        search = await find_candidates(loader, token, supply, pooled)
        simulator = CallSimulator(snapshot)
        harness = Harness(search.model, supply, pools[0] if pools else None)
        prover = reads.enter_context(closing(Prover(harness, simulator, search.has_size_rules)))
        verifier = Verifier(
            loader, reads.enter_context(closing(Callers(context, harness.second_wallet))), prover
        )
        context.methods["powers"] = _READ
        if not supply:
            context.methods["powers"] += _STATELESS
            return Powers(snapshot.source, tuple(verifier.powers(search.candidates)))
        limits, _ = await asyncio.gather(
            _limits(context, search, prover), _verify(verifier, search)
        )
        if search.candidates:
            context.methods["powers"] += _TRIED + (_RELAYED if simulator.relayed else "")
        if verifier.dead_addresses:
            token = replace(token, dead_addresses=token.dead_addresses | verifier.dead_addresses)
            search = await find_candidates(loader, token, supply, pooled)
    found = tuple(verifier.powers(search.candidates))
    if isinstance(limits, Unread):
        return Powers(snapshot.source, found, unread={PowerKind.RESTRICT: limits})
    return Powers(snapshot.source, found, limits)


async def _pools(context: TokenContext) -> list[str]:
    """Return the addresses of the token's pools, deepest first."""
    try:
        market = await read_market(context)
    except UnreadableError:
        return []
    return [pool.address for pool in market.pools if pool.depth]


async def _verify(verifier: Verifier, search: SearchResult) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PROOF_SECONDS):
            await verifier.run(search.candidates)


async def _limits(
    context: TokenContext, search: SearchResult, prover: Prover
) -> tuple[Condition, ...] | Unread:
    if not search.has_rules:
        return ()
    if prover.harness.holder_slot is None and prover.harness.pool is None:
        return Unread("no holder could be simulated", "Check it elsewhere before you trade.")
    try:
        async with asyncio.timeout(_PROOF_SECONDS):
            taxes = await prover.baseline()
    except TimeoutError:
        return TIMED_OUT
    except UnreadableError as error:
        return error.unread
    source = (await context.snapshot()).source
    return tuple(_limits_in_force(taxes, source, timed=search.has_time_rules))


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
