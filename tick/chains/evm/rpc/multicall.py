"""Many reads of state in one `eth_call`, since nodes count each call against their limits.
No Multicall contract is assumed: the code is planted by a state override."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from async_lru import alru_cache

from tick.chains.evm.rpc.calls import READ_GAS, ZERO_ADDRESS, Call, Override
from tick.chains.evm.rpc.node import EvmNode
from tick.sources.deadline import now
from tick.sources.errors import UpstreamError

# Reads calls as words of target and size, then the data. Returns for each a word of size, then the
# answer. The size is zero after a failure, or for an answer of a kilobyte or more.
_READER = bytes.fromhex(
    "6000 6000"  # The stack holds: out, in.
    "5b 36 81 10 600f 57 50 6000 f3"  # 0x04: with no call left, return up to `out`.
    "5b 80 6020 01 35 80 82 6040 01 84 37"  # 0x0f: out, in, size. Copy the data to `out`.
    f"6000 6000 82 85 85 35 62{READ_GAS:06x} fa"  # A static call, so that none affects the next.
    "3d 610400 11 16 3d 02"  # The size of the answer, or zero.
    "80 84 52 80 6000 85 6020 01 3e"  # Write it, and the answer.
    "83 01 6020 01 92 50 01 6040 01 6004 56"  # Advance `out` and `in`.
)
# Returns the size and the first word of the code at the address that it is given.
_CODE_READER = bytes.fromhex("6000 35 80 3b 6000 52 6020 6000 6020 83 3c 6040 6000 f3")
_CODE_READER_AT = "0x" + "c0de" * 10
# At the zero address, so that contracts see the same caller as in a read of their own.
_PLANTED = {ZERO_ADDRESS: Override(code=_READER), _CODE_READER_AT: Override(code=_CODE_READER)}
_WORD = 32
_GAS, _MOST_CALLS = 16_000_000, 200
_REFUSAL_SECONDS = 600


@dataclass(eq=False)
class _Bundle:
    calls: list[Call] = field(default_factory=list)


class Multicall:
    """Reads at one block that are asked for together. None means that a read must be made alone:
    a bundle never shows a revert, since it may itself be the cause of one."""

    def __init__(self, node: EvmNode, block: int) -> None:
        self._node, self._block = node, block
        self._open = _Bundle()
        # It gives a bundle's readers one request, which is dropped when the last of them leaves.
        self._answers = alru_cache(self._send)

    async def answer(self, call: Call) -> bytes | None:
        if now() < self._node.bundles_refused_until:
            return None
        if len(self._open.calls) == _MOST_CALLS:
            self._open = _Bundle()
        bundle, place = self._open, len(self._open.calls)
        bundle.calls.append(call)
        return (await self._answers(bundle)).get(place)

    async def code_start(self, address: str) -> bytes | None:
        """Up to a word of it."""
        answer = await self.answer(Call(_CODE_READER_AT, int(address, 16).to_bytes(_WORD)))
        return answer and answer[_WORD:][: int.from_bytes(answer[:_WORD])]

    async def _send(self, bundle: _Bundle) -> dict[int, bytes]:
        def close() -> None:
            if self._open is bundle:
                self._open = _Bundle()

        def whole() -> Call:
            # Reads join until the request leaves, so the bundle needs no batch of its own.
            close()
            return Call(ZERO_ADDRESS, _packed(bundle.calls), gas=_GAS)

        try:
            outcome = await self._node.late_call(whole, self._block, _PLANTED)
            refused, reply = outcome.succeeded and not outcome.data, outcome.data
        except UpstreamError as error:
            # A node that is busy or down is not helped by many calls in the place of one.
            if error.retry_in is not None:
                raise
            refused, reply = error.lasting, b""
        finally:
            close()
        if refused:
            self._node.bundles_refused_until = now() + _REFUSAL_SECONDS
        return _unpacked(reply, len(bundle.calls))


def _packed(calls: Sequence[Call]) -> bytes:
    return b"".join(
        int(call.to, 16).to_bytes(_WORD) + len(call.data).to_bytes(_WORD) + call.data
        for call in calls
    )


def _unpacked(reply: bytes, count: int) -> dict[int, bytes]:
    """By the call's place. Nothing from a reply of another shape."""
    answers, end = {}, 0
    for place in range(count):
        start = end + _WORD
        end = start + int.from_bytes(reply[end:start])
        if end > start:
            answers[place] = reply[start:end]
    return answers if end == len(reply) else {}
