"""The relay: bytecode that makes an account send a list of calls within one `eth_call`.

It stands in for `eth_simulateV1` on nodes that lack it. Unlike in a multicall, the calls change
state and can have different senders. Every sender must be given the code by a state override.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tick.chains.evm.rpc.calls import Call, Outcome
from tick.chains.evm.rpc.node import SimulationUnsupportedError

# The input is, for each call, words of target, value, gas and size, then the data. The output is
# the block's time and miner, then for each call its success, the size of its answer and the
# answer's first five words. Five words reach the first word of an answer that came through a second
# relay.
RELAY = bytes.fromhex(
    "33 32 14 6007 57 00"  # Anyone but the origin finds an account that does nothing.
    "5b 42 6000 52 41 6020 52 6040 6000"  # 0x07: write the header. The stack holds: out, in.
    "5b 36 81 10 601f 57 50 6000 f3"  # 0x14: with no call left, return up to `out`.
    "5b 80 6060 01 35"  # 0x1f: out, in, size
    "80 82 6080 01 84 60e0 01 37"  # Copy the data to just past this call's record.
    "60a0 83 6040 01 82 85 60e0 01 85 6020 01 35 86 35 87 6040 01 35 f1"  # Call.
    "83 52 3d 83 6020 01 52"  # Write the success and the size.
    "01 6080 01 90 60e0 01 90 6014 56"  # Advance `in` and `out`.
)
_WORD = 32
_HEADER, _RECORD = 2 * _WORD, 7 * _WORD
_RELAY_GAS = 50_000


@dataclass(frozen=True)
class RelayReply:
    """Decodes what the relay at the transaction's origin returned."""

    reply: bytes

    @property
    def time(self) -> int:
        return int.from_bytes(self.reply[:_WORD])

    @property
    def miner(self) -> int:
        return int.from_bytes(self.reply[_WORD:_HEADER])

    def outcomes(self, origin: str, calls: Sequence[Call]) -> list[Outcome]:
        """Return each call's outcome. Its data is only the first word of the answer."""
        if len(self.reply) != _HEADER + _RECORD * len(calls):
            raise SimulationUnsupportedError
        records = (self.reply[at : at + _RECORD] for at in range(_HEADER, len(self.reply), _RECORD))
        return [
            _outcome(record if call.sender == origin else _answer(record)[_HEADER:])
            for call, record in zip(calls, records, strict=True)
        ]


def relay_calldata(origin: str, calls: Sequence[Call]) -> bytes:
    return b"".join(_encoded_call(call, origin) for call in calls)


def _encoded_call(call: Call, origin: str) -> bytes:
    """A call from another sender than the origin goes through that sender's own relay."""
    if call.sender != origin:
        call = Call(
            call.sender, _encoded_call(call, call.sender), origin, gas=call.gas + _RELAY_GAS
        )
    header = (int(call.to, 16), call.value, call.gas, len(call.data))
    return b"".join(word.to_bytes(_WORD) for word in header) + call.data


def _answer(record: bytes) -> bytes:
    """Return the answer in a record, which is empty if the call failed."""
    size = int.from_bytes(record[_WORD : 2 * _WORD])
    return record[2 * _WORD :][:size] if any(record[:_WORD]) else b""


def _outcome(record: bytes) -> Outcome:
    return Outcome(any(record[:_WORD]), _answer(record)[:_WORD])
