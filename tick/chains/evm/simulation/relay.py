"""Trades on a node without `eth_simulateV1`: the wallet is given code that makes all its calls
within one `eth_call`. That shows no logs, and no time passes between the calls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from tick.chains.evm.balances import balance_in
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Outcome, Override, SimulatedBlock
from tick.chains.evm.simulation.backend import Measure, Swap
from tick.chains.evm.simulation.clock import Clock
from tick.chains.evm.simulation.relay_code import RELAY, Relayed, packed
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.venue import Fill, Pool
from tick.domain.quote import kept
from tick.sources.jsonrpc import RpcError

_COIN_GAUGE = "0x" + "c01b" * 10
_CALLER_BALANCE = bytes.fromhex("33 31 6000 52 6020 6000 f3")
_GAS = 30_000_000
_COINS = 10**24


@dataclass
class Relay:
    snapshot: Snapshot
    clock: Clock
    sets_time: bool = True
    """Until the node turns out not to let a call's block be changed."""

    async def run(self, wallet: str, blocks: Sequence[SimulatedBlock]) -> list[list[Outcome]]:
        """All of it happens at the time of the last block."""
        calls = [call for block in blocks for call in block.calls]
        overrides = _planted(blocks)
        for sender in {wallet, *(call.sender for call in calls)}:
            overrides[sender] = Override(_COINS + sum(call.value for call in calls), RELAY)
        overrides[_COIN_GAUGE] = Override(code=_CALLER_BALANCE)
        whole = SimulatedBlock(
            [Call(wallet, packed(wallet, calls), wallet, gas=_GAS)], 0, overrides
        )
        seconds = sum(block.seconds_later for block in blocks)
        relayed = await self._later(whole, seconds) or await self._transact(whole)
        outcomes = iter(relayed.outcomes(wallet, calls))
        return [list(islice(outcomes, len(block.calls))) for block in blocks]

    def gauges(self, pool: Pool, wallet: str) -> list[Call]:
        paid = Call(pool.quote, erc20.BALANCE_OF(wallet), wallet)
        if pool.pays_coin(pool.quote):
            paid = Call(_COIN_GAUGE, sender=wallet)
        assets = (pool.token, pool.quote)
        return [*(Call(each, erc20.BALANCE_OF(pool.address), wallet) for each in assets), paid]

    def measure(self, pool: Pool, swap: Swap) -> Measure:
        tokens_in, quote_in, paid = (
            balance_in(after) - balance_in(before)
            for before, after in zip(swap.before, swap.after, strict=True)
        )
        hooked = pool.hook is not None and pool.hook.can_alter_amounts
        if swap.sell == pool.quote:
            return Measure(Fill(swap.amount, -tokens_in, pool.levy), not hooked)
        if pool.moves_fee_out:
            # The fee would pass for a tax.
            tokens_in = round(tokens_in / kept(pool.fee))
        # A pool that paid someone else too was also sold the tax that the token had collected.
        mixed = hooked or (-quote_in > paid and not pool.is_curve)
        return Measure(Fill(tokens_in, paid, pool.levy), not mixed)

    async def _later(self, whole: SimulatedBlock, seconds: int) -> Relayed | None:
        block = self.clock.set(replace(whole, seconds_later=seconds), seconds)
        try:
            relayed = await self._transact(block) if self.sets_time else Relayed(b"")
        except RpcError as error:
            if not error.lasting:
                raise
            relayed = Relayed(b"")
        on_time = relayed.time == self.snapshot.head.block.timestamp + seconds
        if on_time and (block.miner is None or relayed.miner == int(block.miner, 16)):
            return relayed
        self.sets_time = False
        return None

    async def _transact(self, block: SimulatedBlock) -> Relayed:
        return Relayed((await self.snapshot.transact(block)).data)


def _planted(blocks: Sequence[SimulatedBlock]) -> dict[str, Override]:
    """Several blocks may each plant a balance in the same asset."""
    storage: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for block in blocks:
        for address, override in block.overrides.items():
            storage[address].update(override.storage)
    return {address: Override(storage=slots) for address, slots in storage.items()}
