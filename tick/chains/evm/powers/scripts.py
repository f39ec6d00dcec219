"""Runs calls from several senders in a row, read-only, on whatever the node offers."""

from collections.abc import Mapping, Sequence

from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallets import fresh_wallet
from tick.sources.evm_calls import Call, Outcome, Override, SimulatedBlock
from tick.sources.evm_node import SimulationUnsupportedError

# Its input is a list of (target, gas, length, data). For each it makes the call, and returns
# three words: whether it succeeded, and the first two that came back.
_RELAY = bytes.fromhex(
    "60006000"  # out, in
    "5b368110600f57506000f3"  # 0x04: at the end of the input, return memory up to out
    "5b80604001358082606001618000375b"  # 0x0f: copy the data out of the way
    "60408360200182618000600086358760200135f1"  # call, with the reply at out + 32
    "8352"  # its success at out
    "016060019060600190600456"  # in += length + 96, out += 96, and again
)
_RECORD = 96
_RELAY_GAS = 50_000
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
        conductor, reader = fresh_wallet(), fresh_wallet()
        senders = [call.sender or reader for call in calls]
        script = b"".join(
            _entry(sender, call.gas + _RELAY_GAS, _entry(call.to, call.gas, call.data))
            for sender, call in zip(senders, calls, strict=True)
        )
        relays = dict.fromkeys({conductor, *senders} - overrides.keys(), Override(code=_RELAY))
        outcome = await self._snapshot.call(
            Call(conductor, script, gas=_ALL_GAS), {**overrides, **relays}
        )
        if len(outcome.data) != _RECORD * len(calls):
            raise SimulationUnsupportedError
        records = (outcome.data[at : at + _RECORD] for at in range(0, len(outcome.data), _RECORD))
        return [
            Outcome(True, record[64:]) if record[31] and record[63] else Outcome(False)
            for record in records
        ]


def _entry(target: str, gas: int, data: bytes) -> bytes:
    return b"".join(word.to_bytes(32) for word in (int(target, 16), gas, len(data))) + data
