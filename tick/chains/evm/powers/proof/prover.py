"""Proves a candidate by simulating its calls and comparing what holders have and can do."""

import asyncio
from collections.abc import Mapping, Sequence
from enum import IntEnum

from tick.chains.evm.powers.bytecode.calldata import abi_type_of
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.bytecode.terms import Term
from tick.chains.evm.powers.candidate import Candidate, PowerSite, Step
from tick.chains.evm.powers.loading import address_of
from tick.chains.evm.powers.proof.callers import Caller
from tick.chains.evm.powers.proof.harness import (
    ACTION_GAS,
    Harness,
    TestTransfer,
    TransferResults,
    TransferRoute,
    holder_is_stuck,
)
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import IMPLEMENTATION_SLOT, Call, Outcome, Override, SimulatedBlock
from tick.chains.evm.rpc.node import SimulationUnsupportedError
from tick.chains.evm.rpc.relay import RELAY, RelayReply, relay_calldata
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot
from tick.chains.shared_reads import SharedReads
from tick.domain.power import HIGH_TAX, PowerKind

# The EIP-1967 implementation slot, which a UUPS proxy expects from `proxiableUUID`.
_PROXIABLE_UUID = IMPLEMENTATION_SLOT
_PAYMENT = 10**17

_ALL_GAS = 15_000_000


class Proof(IntEnum):
    NONE = 0
    LIMITED = 1
    """Holders are hindered, but can still sell a small amount."""
    FULL = 2


class StubContracts:
    """Contracts, set by state override, that a simulated call can pass as an address."""

    def __init__(self, harness: Harness, addresses: Sequence[str]) -> None:
        self.fake_implementation, self.reverter, self.balance_eraser = addresses
        slot = (harness.holder_slot or 0).to_bytes(32).hex()
        self.code = {
            # Returns the same word for any call.
            self.fake_implementation: bytes.fromhex(f"7f{_PROXIABLE_UUID:064x}60005260206000f3"),
            self.reverter: bytes.fromhex("60006000fd"),
            # When delegated to, it zeroes the test holder's balance.
            self.balance_eraser: bytes.fromhex(f"60007f{slot}5500"),
        }


class CallSimulator:
    """Simulates a sequence of calls from several senders, by whichever means the node offers."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.relayed = False
        """Whether the node lacks eth_simulateV1, so that relay contracts stood in for senders."""

    async def run(self, calls: Sequence[Call], overrides: Mapping[str, Override]) -> list[Outcome]:
        try:
            return (await self._snapshot.simulate(SimulatedBlock(calls, overrides=overrides)))[0]
        except SimulationUnsupportedError:
            self.relayed = True
        entry_point = fresh_wallet()
        senders = {entry_point, *(call.sender for call in calls)}
        relay = Override(sum(call.value for call in calls) or None, RELAY)
        relays = dict.fromkeys(senders - overrides.keys(), relay)
        script = Call(entry_point, relay_calldata(entry_point, calls), entry_point, gas=_ALL_GAS)
        outcome = await self._snapshot.call(script, {**overrides, **relays})
        return RelayReply(outcome.data).outcomes(entry_point, calls)


class Prover(SharedReads):
    def __init__(self, harness: Harness, simulator: CallSimulator, sized: bool) -> None:
        super().__init__()
        self.harness = harness
        self.stubs = StubContracts(harness, [fresh_wallet() for _ in range(3)])
        self._simulator = simulator
        self._sized = sized

    async def baseline(self, accrued_tax: bool = False) -> TransferResults:
        """Return what each test transfer pays before any power is used."""
        overridden, override = await asyncio.gather(
            self._baseline_with(accrued_tax, True), self._can_override()
        )
        return overridden if override else await self._baseline_with(accrued_tax, False)

    async def _baseline_with(self, accrued_tax: bool, override: bool) -> TransferResults:
        return await self.shared(
            (accrued_tax, override),
            lambda: self._run_transfers([], self._sized, accrued_tax, override),
        )

    async def _can_override(self) -> bool:
        """Return whether to fund the test wallets by storage override.

        A token with a second record of balances, such as votes, reverts on an overridden balance
        but moves one that came from the pool.
        """
        if self.harness.pool and holder_is_stuck(await self._baseline_with(False, True)):
            return holder_is_stuck(await self._baseline_with(False, False))
        return True

    async def prove(
        self, candidate: Candidate, site: PowerSite, caller: Caller, steps: Sequence[Step]
    ) -> Proof:
        """Make the calls as `caller`, and return how far their effect proves the candidate."""
        value = _PAYMENT if candidate.kind is PowerKind.MINT and candidate.limited else 0
        calls = [
            Call(site.contract.address, calldata_for(step), caller.address, value, ACTION_GAS)
            for step in (*caller.prelude, *steps)
        ]
        if candidate.kind not in (PowerKind.RESTRICT, PowerKind.RAISE_TAX):
            return (
                Proof.FULL
                if await self._changes_balances(candidate, site, caller, calls)
                else Proof.NONE
            )
        sized, accrued_tax = self._sized and candidate.sized, candidate.needs_accrued_tax
        before, after = await asyncio.gather(
            self.baseline(accrued_tax), self._run_transfers(calls, sized, accrued_tax, True)
        )
        if not await self._can_override():
            after = await self._run_transfers(calls, sized, accrued_tax, False)
        worked = {transfer: tax for transfer in after if (tax := before.get(transfer)) is not None}
        if candidate.kind is PowerKind.RAISE_TAX:
            raised = (
                new >= HIGH_TAX and new > old for e, old in worked.items() if (new := after[e])
            )
            return Proof.FULL if any(raised) else Proof.NONE
        stopped = {transfer for transfer in worked if after[transfer] is None}
        if (
            TestTransfer(
                TransferRoute.SALE
                if TestTransfer(TransferRoute.SALE) in worked
                else TransferRoute.SEND
            )
            in stopped
        ):
            return Proof.FULL
        return Proof.LIMITED if stopped else Proof.NONE

    async def _changes_balances(
        self, candidate: Candidate, site: PowerSite, caller: Caller, calls: list[Call]
    ) -> bool:
        """Return whether the calls mint, take the victim's tokens, or change the victim's
        balance."""
        harness = self.harness
        named = site.contract.env_now().exact(candidate.victim or 0)
        victim = address_of(named) if named else harness.holder
        if candidate.kind is PowerKind.SEIZE:
            # A forged allowance takes nothing until it is spent.
            transfer_from = TRANSFER_FROM(victim, harness.second_wallet, 1)
            spenders = (harness.second_wallet, caller.address)
            calls = [
                *calls,
                *(Call(harness.token, transfer_from, each, gas=ACTION_GAS) for each in spenders),
            ]
        owners = [
            victim,
            harness.second_wallet,
            caller.address,
            harness.token,
            harness.pool or victim,
        ]
        reads = [harness.balance(owner) for owner in dict.fromkeys(owners)]
        reads.append(Call(harness.token, erc20.TOTAL_SUPPLY()))
        outcomes = await self._run([*reads, *calls, *reads])
        before, after = _balances(outcomes[: len(reads)]), _balances(outcomes[-len(reads) :])
        if before is None or after is None:
            return False
        if candidate.kind is PowerKind.MINT:
            return after[-1] > before[-1] or sum(after[:-1]) > sum(before[:-1]) + len(reads)
        return after[0] < before[0] if candidate.kind is PowerKind.SEIZE else after[0] != before[0]

    async def _run_transfers(
        self, calls: list[Call], sized: bool, accrued_tax: bool, override: bool
    ) -> TransferResults:
        transfers = self.harness.transfers(sized and override)
        outcomes = await self._run(
            [*calls, *self.harness.calls_for(transfers)], sized, accrued_tax, override
        )
        return self.harness.taxes(transfers, outcomes[len(calls) :])

    async def _run(
        self,
        calls: list[Call],
        sized: bool = False,
        accrued_tax: bool = False,
        override: bool = True,
    ) -> list[Outcome]:
        setup, balances = self.harness.setup(sized, accrued_tax, override)
        overrides = {address: Override(code=code) for address, code in self.stubs.code.items()}
        outcomes = await self._simulator.run(
            [*setup, *calls], overrides | {self.harness.token: balances}
        )
        return outcomes[len(setup) :]


def _balances(outcomes: Sequence[Outcome]) -> list[int] | None:
    numbers = [erc20.BALANCE_OF.result(outcome) for outcome in outcomes]
    return None if None in numbers else numbers


def calldata_for(step: Step) -> bytes:
    """Return a step's calldata. `bytes` and `string` arguments are sent empty."""
    words = list(step.flow.words)
    for index, word in enumerate(words[1:]):
        if (
            isinstance(word, Term)
            and abi_type_of(word) == "content"
            and isinstance(words[index], int)
        ):
            words[index] = 0
    values = (word if isinstance(word, int) else step.pinned.get(word, 0) for word in words)
    selector = b"" if step.flow.selector is None else step.flow.selector.to_bytes(4)
    return selector + b"".join(value.to_bytes(32) for value in values)
