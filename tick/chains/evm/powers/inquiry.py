"""From nominees to powers: who holds each, and whether a simulation proves it."""

import asyncio
from collections.abc import Coroutine, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, TypeVar

from tick.chains.evm.powers.attempts import attempts
from tick.chains.evm.powers.callers import Caller, Callers
from tick.chains.evm.powers.candidate import ACTIONS, Nominee, Site, Step
from tick.chains.evm.powers.controllers import controller_of
from tick.chains.evm.powers.loading import Contracts
from tick.chains.evm.powers.trial import Proof, Trial
from tick.domain.check import Confidence
from tick.domain.power import Controller, ControllerKind, Power, PowerKind
from tick.domain.unread import UnreadableError

T = TypeVar("T")
UNIDENTIFIED = Controller(ControllerKind.UNKNOWN)
_ANYONE = Controller(ControllerKind.ANYONE)
_HINDERS = "limit the size or pace of transfers, or stop buys"
_MOST_OF_A_KIND = 8
_MOST_SIMULATIONS = 40


@dataclass
class _Case:
    """One nominee and one caller. It fills in as answers come, so running late loses none."""

    nominee: Nominee
    caller: Caller | None = None
    controller: Controller = UNIDENTIFIED
    proof: Proof = Proof.NONE

    def power(self) -> Power:
        nominee, hinders = self.nominee, self.proof is Proof.LIMITED
        return Power(
            nominee.kind,
            _HINDERS if hinders else nominee.action or ACTIONS[nominee.kind],
            self.controller,
            Confidence.PROVEN if self.proof else Confidence.POSSIBLE,
            limited=nominee.limited or hinders,
        )


@dataclass
class Inquiry:
    contracts: Contracts
    callers: Callers
    trial: Trial
    gone: set[int] = field(default_factory=set)
    """Controllers that turned out to be contracts that can never make a call."""
    _cases: list[_Case] = field(default_factory=list)

    async def run(self, nominees: Sequence[Nominee]) -> None:
        by_kind = ([n for n in _distinct(nominees) if n.kind is kind] for kind in PowerKind)
        chosen = _interleaved(each[:_MOST_OF_A_KIND] for each in by_kind)
        await _all_that_can(self._open(nominee, nominee.site) for nominee in chosen if nominee.site)
        tries = await asyncio.to_thread(self._tries)
        await _all_that_can(
            [*map(self._identify, self._cases), *(self._try(*each) for each in tries)]
        )

    def powers(self, nominees: Sequence[Nominee]) -> list[Power]:
        """A nominee that was not tried, or not to the end, stays possible."""
        standing = {_identity(nominee): nominee for nominee in nominees}
        cases = [
            case
            for case in self._cases
            if _identity(case.nominee) in standing
            and not (case.caller and int(case.caller.address, 16) in self.gone)
        ]
        # A function that looked open to all is tried as its insiders too, who count if proved.
        open_ones = {_identity(c.nominee) for c in cases if c.caller and c.caller.is_anyone}
        cases = [
            case
            for case in cases
            if case.proof or not case.controller.address or _identity(case.nominee) not in open_ones
        ]
        opened = {_identity(case.nominee) for case in cases}
        cases += [_Case(nominee) for key, nominee in standing.items() if key not in opened]
        return merged(case.power() for case in cases)

    async def _open(self, nominee: Nominee, site: Site) -> None:
        self._cases += [_Case(nominee, caller) for caller in await self.callers.of(site)]

    def _tries(self) -> list[tuple[_Case, Site, Caller, Sequence[Step]]]:
        stage, props = self.trial.stage, self.trial.props
        tries = (
            [
                (case, site, caller, steps)
                for steps in attempts(case.nominee, site, caller, stage, props)
            ]
            for case in self._cases
            if (site := case.nominee.site) and (caller := case.caller)
        )
        return _interleaved(tries)[:_MOST_SIMULATIONS]

    async def _try(self, case: _Case, site: Site, caller: Caller, steps: Sequence[Step]) -> None:
        proof = await self.trial.prove(case.nominee, site, caller, steps)
        case.proof = max(case.proof, proof)
        if proof and caller.is_anyone:
            case.controller = _ANYONE

    async def _identify(self, case: _Case) -> None:
        caller, site = case.caller, case.nominee.site
        if caller is None or site is None or caller.is_anyone:
            return
        case.controller = Controller(ControllerKind.UNKNOWN, caller.address)
        selector = site.flow.selector
        if controller := await controller_of(self.contracts, caller.address, selector):
            case.controller = controller
        else:
            self.gone.add(int(caller.address, 16))


def merged(powers: Iterable[Power]) -> list[Power]:
    """For each kind and controller the gravest, and no guesses beside a named controller."""
    gravest: dict[tuple[PowerKind, Controller], Power] = {}
    for power in sorted(powers, key=lambda p: (p.confidence is not Confidence.PROVEN, p.limited)):
        gravest.setdefault((power.kind, power.controller), power)
    named = {kind for kind, controller in gravest if controller != UNIDENTIFIED}
    return [p for p in gravest.values() if p.controller != UNIDENTIFIED or p.kind not in named]


def _identity(nominee: Nominee) -> object:
    site = nominee.site
    where = site and (site.contract.address, site.flow)
    return (
        nominee.kind,
        where,
        nominee.victim,
        nominee.sized,
        nominee.needs_takings,
        len(nominee.plans),
    )


def _distinct(nominees: Sequence[Nominee]) -> list[Nominee]:
    return list({_identity(nominee): nominee for nominee in reversed(nominees)}.values())[::-1]


def _interleaved(groups: Iterable[Sequence[T]]) -> list[T]:
    """The first of each, then the second of each, so that a cut-off falls on the least likely."""
    return [each for rank in zip_longest(*groups) for each in rank if each is not None]


async def _all_that_can(works: Iterable[Coroutine[Any, Any, None]]) -> None:
    """A read that fails proves nothing, and must not stop the other proofs."""
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException) and not isinstance(result, UnreadableError):
            raise result
