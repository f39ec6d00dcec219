"""Runs calls from several senders in a row, read-only, on whatever the node offers."""

from collections.abc import Mapping, Sequence

from tick.chains.evm.rpc.calls import Call, Outcome, Override, SimulatedBlock
from tick.chains.evm.rpc.node import SimulationUnsupportedError
from tick.chains.evm.rpc.relay import RELAY, RelayReply, relay_calldata
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.snapshot import Snapshot

_ALL_GAS = 15_000_000


class Scripts:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.relayed = False
        """The node lacks eth_simulateV1, so each sender was played by a stand-in contract."""

    async def run(self, calls: Sequence[Call], overrides: Mapping[str, Override]) -> list[Outcome]:
        try:
            return (await self._snapshot.simulate(SimulatedBlock(calls, overrides=overrides)))[0]
        except SimulationUnsupportedError:
            self.relayed = True
        conductor = fresh_wallet()
        senders = {conductor, *(call.sender for call in calls)}
        relay = Override(sum(call.value for call in calls) or None, RELAY)
        relays = dict.fromkeys(senders - overrides.keys(), relay)
        script = Call(conductor, relay_calldata(conductor, calls), conductor, gas=_ALL_GAS)
        outcome = await self._snapshot.call(script, {**overrides, **relays})
        return RelayReply(outcome.data).outcomes(conductor, calls)
