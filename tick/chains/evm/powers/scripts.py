"""Runs calls from several senders in a row, read-only, on whatever the node offers."""

from collections.abc import Mapping, Sequence

from tick.chains.evm.rpc.calls import Call, Outcome, Override, SimulatedBlock
from tick.chains.evm.rpc.node import SimulationUnsupportedError
from tick.chains.evm.rpc.relay import RELAY, RelayReply, relay_calldata
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot

_ALL_GAS = 15_000_000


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
