"""Turns candidates into powers: chooses the calls to simulate, and names each controller."""

import asyncio
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product, zip_longest
from typing import Any, TypeVar

from tick.chains.evm.powers.bytecode.calldata import abi_type_of, argument_words
from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.bytecode.terms import Term, leaves
from tick.chains.evm.powers.candidate import ACTIONS, Candidate, PowerSite, Step
from tick.chains.evm.powers.controllers import controller_of
from tick.chains.evm.powers.guards import SENDERS, accepted_numbers, numeric_words
from tick.chains.evm.powers.loading import ContractLoader
from tick.chains.evm.powers.proof.callers import Caller, Callers
from tick.chains.evm.powers.proof.harness import Harness
from tick.chains.evm.powers.proof.prover import Proof, Prover, StubContracts
from tick.domain.check import Confidence
from tick.domain.power import Controller, ControllerKind, Power, PowerKind
from tick.domain.unread import UnreadableError

T = TypeVar("T")
UNIDENTIFIED = Controller(ControllerKind.UNKNOWN)
_ANYONE = Controller(ControllerKind.ANYONE)
_HINDERS = "limit the size or pace of transfers, or stop buys"
_MOST_OF_A_KIND = 8
_MOST_SIMULATIONS = 40

_MOST_ATTEMPTS = 6
_LONG_LIST = 12


@dataclass
class _Case:
    """One candidate with one caller. It is filled in as results arrive, so a timeout loses none."""

    candidate: Candidate
    caller: Caller | None = None
    controller: Controller = UNIDENTIFIED
    proof: Proof = Proof.NONE

    def power(self) -> Power:
        candidate, hinders = self.candidate, self.proof is Proof.LIMITED
        return Power(
            candidate.kind,
            _HINDERS if hinders else candidate.action or ACTIONS[candidate.kind],
            self.controller,
            Confidence.PROVEN if self.proof else Confidence.POSSIBLE,
            limited=candidate.limited or hinders,
        )


@dataclass
class Verifier:
    loader: ContractLoader
    callers: Callers
    prover: Prover
    dead_addresses: set[int] = field(default_factory=set)
    """Controllers that turned out to be contracts that can never make a call."""
    _cases: list[_Case] = field(default_factory=list)

    async def run(self, candidates: Sequence[Candidate]) -> None:
        by_kind = ([n for n in _distinct(candidates) if n.kind is kind] for kind in PowerKind)
        chosen = _interleaved(each[:_MOST_OF_A_KIND] for each in by_kind)
        await _gather_readable(
            self._find_callers(candidate, candidate.site) for candidate in chosen if candidate.site
        )
        tries = await asyncio.to_thread(self._tries)
        await _gather_readable(
            [*map(self._identify, self._cases), *(self._try(*each) for each in tries)]
        )

    def powers(self, candidates: Sequence[Candidate]) -> list[Power]:
        """Return the powers. A candidate that was not simulated to the end stays possible."""
        current = {_identity(candidate): candidate for candidate in candidates}
        cases = [
            case
            for case in self._cases
            if _identity(case.candidate) in current
            and not (case.caller and int(case.caller.address, 16) in self.dead_addresses)
        ]
        # A function that looks unguarded is also tried by privileged callers, who count if proven.
        open_ones = {_identity(c.candidate) for c in cases if c.caller and c.caller.is_anyone}
        cases = [
            case
            for case in cases
            if case.proof
            or not case.controller.address
            or _identity(case.candidate) not in open_ones
        ]
        opened = {_identity(case.candidate) for case in cases}
        cases += [_Case(candidate) for key, candidate in current.items() if key not in opened]
        return _merged(case.power() for case in cases)

    async def _find_callers(self, candidate: Candidate, site: PowerSite) -> None:
        self._cases += [_Case(candidate, caller) for caller in await self.callers.of(site)]

    def _tries(self) -> list[tuple[_Case, PowerSite, Caller, Sequence[Step]]]:
        harness, stubs = self.prover.harness, self.prover.stubs
        tries = (
            [
                (case, site, caller, steps)
                for steps in _attempts(case.candidate, site, caller, harness, stubs)
            ]
            for case in self._cases
            if (site := case.candidate.site) and (caller := case.caller)
        )
        return _interleaved(tries)[:_MOST_SIMULATIONS]

    async def _try(
        self, case: _Case, site: PowerSite, caller: Caller, steps: Sequence[Step]
    ) -> None:
        proof = await self.prover.prove(case.candidate, site, caller, steps)
        case.proof = max(case.proof, proof)
        if proof and caller.is_anyone:
            case.controller = _ANYONE

    async def _identify(self, case: _Case) -> None:
        caller, site = case.caller, case.candidate.site
        if caller is None or site is None or caller.is_anyone:
            return
        case.controller = Controller(ControllerKind.UNKNOWN, caller.address)
        selector = site.flow.selector
        if controller := await controller_of(self.loader, caller.address, selector):
            case.controller = controller
        else:
            self.dead_addresses.add(int(caller.address, 16))


def _merged(powers: Iterable[Power]) -> list[Power]:
    """Keep the gravest power of each kind and controller.

    A power with an unidentified controller is dropped if one of its kind has a known controller.
    """
    gravest: dict[tuple[PowerKind, Controller], Power] = {}
    for power in sorted(powers, key=lambda p: (p.confidence is not Confidence.PROVEN, p.limited)):
        gravest.setdefault((power.kind, power.controller), power)
    named = {kind for kind, controller in gravest if controller != UNIDENTIFIED}
    return [p for p in gravest.values() if p.controller != UNIDENTIFIED or p.kind not in named]


def _identity(candidate: Candidate) -> object:
    site = candidate.site
    where = site and (site.contract.address, site.flow)
    return (
        candidate.kind,
        where,
        candidate.victim,
        candidate.sized,
        candidate.needs_accrued_tax,
        len(candidate.plans),
    )


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    return list({_identity(candidate): candidate for candidate in reversed(candidates)}.values())[
        ::-1
    ]


def _interleaved(groups: Iterable[Sequence[T]]) -> list[T]:
    """Take from the groups in turn, so that a cut-off drops the least likely of each."""
    return [each for rank in zip_longest(*groups) for each in rank if each is not None]


async def _gather_readable(works: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Await all. A failed read proves nothing, and must not stop the other proofs."""
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException) and not isinstance(result, UnreadableError):
            raise result


def _attempts(
    candidate: Candidate, site: PowerSite, caller: Caller, harness: Harness, stubs: StubContracts
) -> list[Sequence[Step]]:
    """Return call sequences to simulate, likeliest first, without those that must revert."""
    sender = caller.address
    as_sender = dict.fromkeys(SENDERS, int(sender, 16))
    words = [word for word in site.flow.words if isinstance(word, Term)]
    victims = leaves(candidate.victim or 0)
    found: dict[tuple[int, ...], Step] = {}
    for number, address, flag in product(
        _numbers(candidate, site, as_sender, harness),
        _addresses(candidate, sender, harness, stubs),
        (1, 0),
    ):
        values = {"address": int(address, 16), "bool": flag, "content": 0}
        pinned = {word: values.get(abi_type_of(word), number) & word.bits for word in words}
        pinned |= {word: int(harness.holder, 16) for word in words if word in victims}
        env = site.contract.env_now(pinned | as_sender)
        if caller.prelude or not site.nodes or site.is_reached(env.allows):
            found.setdefault(tuple(pinned.values()), Step(site.flow, pinned))
    steps = list(found.values())
    if steps and "[]" in site.flow.types:
        steps.insert(2, _lengthened(steps[0]))
    return [*candidate.plans, *([step] for step in steps)][:_MOST_ATTEMPTS]


def _lengthened(step: Step) -> Step:
    """Return the same call with long arrays, to reach what only a later iteration does."""
    flow, values = step.flow, {abi_type_of(word): value for word, value in step.pinned.items()}
    longer = FlowGraph(flow.selector, flow.types, argument_words(flow.types, _LONG_LIST))
    return Step(longer, {w: values[abi_type_of(w)] for w in longer.words if isinstance(w, Term)})


def _addresses(
    candidate: Candidate, sender: str, harness: Harness, stubs: StubContracts
) -> Iterator[str]:
    if candidate.kind is PowerKind.UPGRADE:
        yield from (stubs.fake_implementation, stubs.balance_eraser)
    elif candidate.kind in (PowerKind.MINT, PowerKind.SEIZE):
        yield from (harness.second_wallet, sender)
    elif candidate.needs_accrued_tax:
        # Try code that reverts on every call, and an address with no code.
        yield from (stubs.reverter, harness.holder)
    else:
        yield from filter(None, (harness.holder, harness.pool, stubs.reverter))


def _numbers(
    candidate: Candidate, site: PowerSite, as_sender: dict[Term, int], harness: Harness
) -> list[int]:
    if candidate.kind is PowerKind.MINT:
        return [harness.held, 1, 2 * harness.supply]
    if candidate.kind in (PowerKind.SEIZE, PowerKind.UPGRADE):
        return [harness.small, 1, 0]
    words = numeric_words(site.flow)
    accepted = accepted_numbers(site.contract, site.flow, site.nodes, words, as_sender)
    if candidate.kind is PowerKind.RAISE_TAX:
        return [number for number in (50, 900, 9000) if number in accepted] + accepted[-1:]
    return accepted[:1] + accepted[-1:] + accepted[1:2]
