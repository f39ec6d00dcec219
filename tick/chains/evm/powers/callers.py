"""Finds who can get to a function's guarded part, directly or by first taking control."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tick.chains.evm.history.token_history import read_launch
from tick.chains.evm.history.transfer_logs import TransferLog, decode_transfers
from tick.chains.evm.history.transfer_scan import earliest_transfers
from tick.chains.evm.powers.bytecode.calldata import kind_of
from tick.chains.evm.powers.bytecode.flow import Test
from tick.chains.evm.powers.bytecode.places import fields, place
from tick.chains.evm.powers.bytecode.terms import ADDRESS, Term, leaves
from tick.chains.evm.powers.candidate import Site, Step
from tick.chains.evm.powers.contract import KEYED_ADDRESSES, Change, Contract
from tick.chains.evm.powers.guards import SENDERS, Access, Guard
from tick.chains.evm.powers.loading import address_of, resolve
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Event
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import LogBudget, LogQuery, MinedLog
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import SharedReads
from tick.domain.unread import UnreadableError

# The first result waits for this search, so what it misses is left as merely possible.
_SEARCH = LogBudget(requests=4, seconds=1.2, logs=200)
_ROUTINE_TOPICS = {erc20.TRANSFERRED.topic, Event("Approval(address,address,uint256)").topic}
_MOST_CANDIDATES = 24
_MOST_GUARDS = 6
_MOST_CALLERS = 3


class Caller(NamedTuple):
    address: str
    is_anyone: bool = False
    prelude: Sequence[Step] = ()
    """What it calls first, to make itself the owner or give itself a role."""


class Callers(SharedReads):
    def __init__(self, context: TokenContext, stranger: str) -> None:
        super().__init__()
        self._stranger = stranger
        self._context = context

    async def of(self, site: Site) -> list[Caller]:
        direct, indirect = await asyncio.gather(self._direct(site), self._usurping(site))
        distinct = {each.address: each for each in (*indirect, *direct)}
        ordered = sorted(distinct.values(), key=lambda each: bool(each.prelude))
        return ordered[:_MOST_CALLERS]

    async def _direct(self, site: Site) -> list[Caller]:
        anyone = [Caller(self._stranger, is_anyone=True)] if site.is_open else []
        snapshot, contract = await self._context.snapshot(), site.contract
        guards = site.guards[:_MOST_GUARDS]
        marks = await asyncio.gather(
            *(resolve(snapshot, contract, guard.mark) for guard in guards if not guard.is_list)
        )
        candidates = _addresses(marks)
        unnamed = (g.is_list or not {*SENDERS} & {*g.test.condition.args} for g in guards)
        if not anyone and any(unnamed):
            candidates += await self.shared((contract, "known"), lambda: self._known(contract))
        candidates = [each for each in dict.fromkeys(candidates) if each not in contract.gone]
        passes = await asyncio.gather(*(self._passes(site, guards, c) for c in candidates))
        passed = (each for each, ok in zip(candidates, passes, strict=True) if ok)
        return anyone + [Caller(address_of(each)) for each in passed]

    async def _passes(self, site: Site, guards: list[Guard], candidate: int) -> bool:
        snapshot, pinned = await self._context.snapshot(), dict.fromkeys(SENDERS, candidate)

        async def fails(test: Test) -> bool:
            signed = dict.fromkeys(leaves(test.condition, "signer"), candidate)
            value = await self.shared(
                (site.contract, test.condition, candidate),
                lambda: resolve(snapshot, site.contract, test.condition, pinned | signed),
            )
            return value is not None and bool(value) != test.holds

        failed = await asyncio.gather(*(fails(guard.test) for guard in guards))
        barred = {guard.test for guard, no in zip(guards, failed, strict=True) if no}
        return site.is_reached(lambda test: test not in barred)

    async def _usurping(self, site: Site) -> list[Caller]:
        ways = [
            (guard, change)
            for guard in ([] if site.is_open else site.guards[:_MOST_GUARDS])
            for part in fields(guard.mark)
            for change in site.contract.changes(part)
            if change.value != 0 and change.flow is not site.flow
        ][:_MOST_GUARDS]
        found = await asyncio.gather(
            *(self._direct(Site(site.contract, site.access, c.flow, c.nodes)) for _, c in ways)
        )
        return [
            caller._replace(prelude=[_takeover(site.contract, guard, change, caller.address)])
            for (guard, change), callers in zip(ways, found, strict=True)
            for caller in callers
        ]

    async def _known(self, contract: Contract) -> list[int]:
        """The deployer, those named by the contract's own events, and those in storage or code."""
        stored = [
            contract.stored(part).exact
            for part in contract.read_fields
            if part.mask.bit_count() == 160
        ]
        coded = [each for program in contract.programs for each in program.constants]
        plausible = [each for each in coded if 40 < each.bit_count() < 120 and each >> 120]
        deployer, logged = await asyncio.gather(self._deployer(), self._logged(contract))
        found = _addresses([*deployer, *stored, *logged[: _MOST_CANDIDATES // 2], *plausible])
        return list(dict.fromkeys(found))[:_MOST_CANDIDATES]

    async def _deployer(self) -> list[int]:
        with suppress(UnreadableError, TimeoutError):
            async with asyncio.timeout(_SEARCH.seconds):
                return [int((await read_launch(self._context)).deployer, 16)]
        return []

    async def _logged(self, contract: Contract) -> list[int]:
        """From the events of the functions that grant control, and from the first mints."""
        lists = Access(contract).owner_fields()
        granting = {change.flow for part in lists for change in contract.changes(part)}
        topics = {t.to_bytes(32) for flow in granting for t in flow.topics} - _ROUTINE_TOPICS
        minted, granted = await asyncio.gather(
            self._first_minted(contract.address), self._scan(contract.address, sorted(topics))
        )
        words = (word for log in reversed(granted) for word in (*log.topics[1:], log.data[:32]))
        return list(dict.fromkeys(_addresses([*minted, *map(int.from_bytes, words)])))

    async def _first_minted(self, contract: str) -> list[int]:
        """The recipients of its first two mints."""
        moves: Sequence[TransferLog] = ()
        if contract != self._context.address:
            moves = decode_transfers(await self._scan(contract, erc20.TRANSFERRED.topic, bytes(32)))
        else:
            with suppress(UnreadableError, TimeoutError):
                moves, _ = await asyncio.wait_for(
                    earliest_transfers(self._context), _SEARCH.seconds
                )
        return [int(move.recipient, 16) for move in moves if move.sender == ZERO_ADDRESS][:2]

    async def _scan(self, contract: str, *topics: bytes | list[bytes]) -> Sequence[MinedLog]:
        if not all(topics):
            return ()
        reader = log_reader(self._context.sources, self._context.chain)
        blocks = range((await self._context.snapshot()).block + 1)
        return (await reader.read(LogQuery(contract, topics), blocks, _SEARCH)).logs


def _addresses(words: Iterable[int | None]) -> list[int]:
    return [word for word in words if word and KEYED_ADDRESSES.low <= word < ADDRESS]


def _takeover(contract: Contract, guard: Guard, change: Change, address: str) -> Step:
    words = [word for word in change.flow.words if isinstance(word, Term)]
    pinned = {word: int(address, 16) if kind_of(word) == "address" else 1 for word in words}
    if isinstance(guard.mark, Term) and guard.mark.op == "load":
        wanted = place(guard.mark.args[0]).keys
        for key, needed in zip(change.write.place.keys, wanted, strict=False):
            if key in pinned and (role := contract.world().exact(needed)) is not None:
                pinned[key] = role
    return Step(change.flow, pinned)
