"""Trades on a node without `eth_simulateV1`: the wallet is given code that makes all its calls
within one `eth_call`. That shows no logs, and no time passes between the calls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from tick.chains.evm import erc20
from tick.chains.evm.balances import balance_in
from tick.chains.evm.bench import Measure, Swap
from tick.chains.evm.clock import Clock
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.aerodrome import AerodromePool
from tick.chains.evm.venues.venue import Fill, Pool
from tick.domain.quote import kept
from tick.sources.evm_calls import Call, Outcome, Override, SimulatedBlock
from tick.sources.evm_node import SimulationUnsupportedError
from tick.sources.jsonrpc import RpcError

# Reads calls as words of target, value, gas and size, then the data. Returns the block's time and
# miner, then for each call its success, the size of its answer and that answer's first word.
_RELAY = bytes.fromhex(
    "33 32 14 6007 57 00"  # Anyone but the origin finds an account that does nothing.
    "5b 42 6000 52 41 6020 52 6040 6000"  # 0x07: write the header. The stack holds: out, in.
    "5b 36 81 10 601f 57 50 6000 f3"  # 0x14: with no call left, return up to `out`.
    "5b 80 6060 01 35"  # 0x1f: out, in, size
    "80 82 6080 01 84 6060 01 37"  # Copy the data to just past this call's three words.
    "6000 83 6040 01 52"  # Clear the answer's word, which earlier data may have soiled.
    "6020 83 6040 01 82 85 6060 01 85 6020 01 35 86 35 87 6040 01 35 f1"  # Call.
    "83 52 3d 83 6020 01 52"  # Write the success and the size.
    "01 6080 01 90 6060 01 90 6014 56"  # Advance `in` and `out`.
)
_COIN_GAUGE = "0x" + "c01b" * 10
_CALLER_BALANCE = bytes.fromhex("33 31 6000 52 6020 6000 f3")
_GAS = 30_000_000
_COINS = 10**24
_WORD = 32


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
            overrides[sender] = Override(_COINS + sum(call.value for call in calls), _RELAY)
        overrides[_COIN_GAUGE] = Override(code=_CALLER_BALANCE)
        data = b"".join(_packed(call, wallet) for call in calls)
        whole = SimulatedBlock([Call(wallet, data, wallet, gas=_GAS)], 0, overrides)
        seconds = sum(block.seconds_later for block in blocks)
        reply = await self._later(whole, seconds) or await self._transact(whole)
        if len(reply) != _WORD * (2 + 3 * len(calls)):
            raise SimulationUnsupportedError
        words = (reply[start : start + _WORD] for start in range(2 * _WORD, len(reply), _WORD))
        outcomes = map(_outcome, words, words, words)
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
        if isinstance(pool, AerodromePool):
            # It moves its fee out at once, which would pass for a tax.
            tokens_in = round(tokens_in / kept(pool.fee))
        # A pool that paid someone else too was also sold the tax that the token had collected.
        mixed = hooked or (-quote_in > paid and not pool.is_curve)
        return Measure(Fill(tokens_in, paid, pool.levy), not mixed)

    async def _later(self, whole: SimulatedBlock, seconds: int) -> bytes | None:
        block = self.clock.set(replace(whole, seconds_later=seconds), seconds)
        try:
            reply = await self._transact(block) if self.sets_time else b""
        except RpcError:
            reply = b""
        time, miner = int.from_bytes(reply[:_WORD]), int.from_bytes(reply[_WORD : 2 * _WORD])
        on_time = time == self.snapshot.head.block.timestamp + seconds
        if on_time and (block.miner is None or miner == int(block.miner, 16)):
            return reply
        self.sets_time = False
        return None

    async def _transact(self, block: SimulatedBlock) -> bytes:
        return (await self.snapshot.transact(block)).data


def _planted(blocks: Sequence[SimulatedBlock]) -> dict[str, Override]:
    """Several blocks may each plant a balance in the same asset."""
    storage: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for block in blocks:
        for address, override in block.overrides.items():
            storage[address].update(override.storage)
    return {address: Override(storage=slots) for address, slots in storage.items()}


def _packed(call: Call, wallet: str) -> bytes:
    """Another sender's call goes through that sender's own relay, and tells nothing back."""
    if call.sender != wallet:
        call = Call(call.sender, _packed(call, call.sender), wallet, gas=call.gas)
    header = (int(call.to, 16), call.value, call.gas, len(call.data))
    return b"".join(word.to_bytes(_WORD) for word in header) + call.data


def _outcome(succeeded: bytes, size: bytes, answer: bytes) -> Outcome:
    return Outcome(True, answer[: int.from_bytes(size)]) if any(succeeded) else Outcome(False)
