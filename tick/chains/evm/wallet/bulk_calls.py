"""Hundreds of small reads in one call, with no Multicall contract assumed."""

from collections.abc import Sequence

from tick.chains.evm.rpc.calls import Call, SimulatedBlock
from tick.chains.evm.simulation.clock import Clock
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.simulation.relay import Relay
from tick.chains.evm.snapshot import Snapshot
from tick.domain.unread import UnreadableError

GROUP = 250
"""So many fit one call's gas, even if each burns all of its part."""
_GAS_EACH = 100_000


async def first_words(snapshot: Snapshot, reads: Sequence[tuple[str, bytes]]) -> list[int | None]:
    """Each read is a contract and its data. None where it failed, which may be for lack of gas,
    and for all where the node does not allow this."""
    asker = fresh_wallet()
    block = SimulatedBlock([Call(to, data, asker, gas=_GAS_EACH) for to, data in reads], 0)
    try:
        (outcomes,) = await Relay(snapshot, Clock(), sets_time=False).run(asker, [block])
    except UnreadableError:
        return [None] * len(reads)
    return [int.from_bytes(each.data) if each.succeeded else None for each in outcomes]
