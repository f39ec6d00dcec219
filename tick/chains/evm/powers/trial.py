"""Step two: calls a nominee as a caller would, and sees what happens to a holder."""

import asyncio
from collections.abc import Sequence
from enum import IntEnum

from tick.chains.evm.powers.attempts import Props, encoded
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.callers import Caller
from tick.chains.evm.powers.candidate import Nominee, Site, Step
from tick.chains.evm.powers.harness import ACTION_GAS, Errand, Route, Stage, Taxes, holder_is_stuck
from tick.chains.evm.powers.loading import address_of
from tick.chains.evm.powers.scripts import Scripts
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Outcome, Override
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.shared_reads import SharedReads
from tick.domain.power import HIGH_TAX, PowerKind

_PAYMENT = 10**17


class Proof(IntEnum):
    NONE = 0
    LIMITED = 1
    """It hinders holders, who can still sell a little."""
    FULL = 2


class Trial(SharedReads):
    def __init__(self, stage: Stage, scripts: Scripts, sized: bool) -> None:
        super().__init__()
        self.stage = stage
        self.props = Props(stage, [fresh_wallet() for _ in range(3)])
        self._scripts = scripts
        self._sized = sized

    async def as_things_are(self, takings: bool = False) -> Taxes:
        """What each test transfer pays before any power is used."""
        planted, plant = await asyncio.gather(self._baseline(takings, True), self._can_plant())
        return planted if plant else await self._baseline(takings, False)

    async def _baseline(self, takings: bool, plant: bool) -> Taxes:
        return await self.shared(
            (takings, plant), lambda: self._errands([], self._sized, takings, plant)
        )

    async def _can_plant(self) -> bool:
        """A token that keeps a second book, such as votes, refuses to move a planted balance
        and moves one that came from the pool."""
        if self.stage.pool and holder_is_stuck(await self._baseline(False, True)):
            return holder_is_stuck(await self._baseline(False, False))
        return True

    async def prove(
        self, nominee: Nominee, site: Site, caller: Caller, steps: Sequence[Step]
    ) -> Proof:
        value = _PAYMENT if nominee.kind is PowerKind.MINT and nominee.limited else 0
        calls = [
            Call(site.contract.address, encoded(step), caller.address, value, ACTION_GAS)
            for step in (*caller.prelude, *steps)
        ]
        if nominee.kind not in (PowerKind.RESTRICT, PowerKind.RAISE_TAX):
            return Proof.FULL if await self._moves(nominee, site, caller, calls) else Proof.NONE
        sized, takings = self._sized and nominee.sized, nominee.needs_takings
        before, after = await asyncio.gather(
            self.as_things_are(takings), self._errands(calls, sized, takings, True)
        )
        if not await self._can_plant():
            after = await self._errands(calls, sized, takings, False)
        worked = {errand: tax for errand in after if (tax := before.get(errand)) is not None}
        if nominee.kind is PowerKind.RAISE_TAX:
            raised = (
                new >= HIGH_TAX and new > old for e, old in worked.items() if (new := after[e])
            )
            return Proof.FULL if any(raised) else Proof.NONE
        stopped = {errand for errand in worked if after[errand] is None}
        if Errand(Route.SALE if Errand(Route.SALE) in worked else Route.SEND) in stopped:
            return Proof.FULL
        return Proof.LIMITED if stopped else Proof.NONE

    async def _moves(self, nominee: Nominee, site: Site, caller: Caller, calls: list[Call]) -> bool:
        stage = self.stage
        named = site.contract.world().exact(nominee.victim or 0)
        victim = address_of(named) if named else stage.holder
        if nominee.kind is PowerKind.SEIZE:
            # A forged allowance takes nothing until it is spent.
            taking = TRANSFER_FROM(victim, stage.accomplice, 1)
            spenders = (stage.accomplice, caller.address)
            calls = [
                *calls,
                *(Call(stage.token, taking, each, gas=ACTION_GAS) for each in spenders),
            ]
        owners = [victim, stage.accomplice, caller.address, stage.token, stage.pool or victim]
        reads = [stage.balance(owner) for owner in dict.fromkeys(owners)]
        reads.append(Call(stage.token, erc20.TOTAL_SUPPLY()))
        outcomes = await self._run([*reads, *calls, *reads])
        before, after = _numbers(outcomes[: len(reads)]), _numbers(outcomes[-len(reads) :])
        if before is None or after is None:
            return False
        if nominee.kind is PowerKind.MINT:
            return after[-1] > before[-1] or sum(after[:-1]) > sum(before[:-1]) + len(reads)
        return after[0] < before[0] if nominee.kind is PowerKind.SEIZE else after[0] != before[0]

    async def _errands(self, calls: list[Call], sized: bool, takings: bool, plant: bool) -> Taxes:
        errands = self.stage.errands(sized and plant)
        outcomes = await self._run([*calls, *self.stage.running(errands)], sized, takings, plant)
        return self.stage.taxes(errands, outcomes[len(calls) :])

    async def _run(
        self, calls: list[Call], sized: bool = False, takings: bool = False, plant: bool = True
    ) -> list[Outcome]:
        setup, balances = self.stage.setting(sized, takings, plant)
        overrides = {address: Override(code=code) for address, code in self.props.code.items()}
        outcomes = await self._scripts.run(
            [*setup, *calls], overrides | {self.stage.token: balances}
        )
        return outcomes[len(setup) :]


def _numbers(outcomes: Sequence[Outcome]) -> list[int] | None:
    numbers = [erc20.BALANCE_OF.result(outcome) for outcome in outcomes]
    return None if None in numbers else numbers
