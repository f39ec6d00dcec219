"""Resolves an ENS name through the Universal Resolver (ENSIP-23) on Ethereum."""

import asyncio
from functools import reduce

from eth_utils.crypto import keccak
from pydantic import TypeAdapter

from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS, Data, Outcome
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure
from tick.domain.sentence import Sentence
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources
from tick.sources.jsonrpc import NODE, JsonRpc, RpcError

UNIVERSAL_RESOLVER = "0xeeeeeeee14d718c2b47d9923deab1335e144eeee"
_RESOLVE = Function("resolve(bytes,bytes)", "bytes,address")
_ADDR = Function("addr(bytes32)", "address")
_OFF_CHAIN = Function("OffchainLookup(address,string[],bytes,bytes4,bytes)").selector.hex()
_LONGEST_LABEL_BYTES = 255
_DATA: TypeAdapter[bytes] = TypeAdapter(Data)

_NO_ETHEREUM = "ENS names are kept on Ethereum, which this Tick does not read. Give the address."
_INVALID = "{ens_name} is not a valid ENS name: it has a character or a part that ENS forbids."
_UNSET = "The ENS name {ens_name} points to no address. Check its spelling."
_ELSEWHERE = (
    "The ENS name {ens_name} is kept off the chain, and Tick fetches no link that a chain names."
)


class EnsResolver:
    def __init__(self, sources: Sources) -> None:
        ethereum = sources.settings.chains["ethereum"]
        if not ethereum.rpc_url:
            raise InputError("unknown_chain", _NO_ETHEREUM)
        self._rpc = JsonRpc(ethereum, sources.transport)

    async def resolve(self, name: str) -> str:
        typed, name = name, await asyncio.to_thread(_normalised, name)
        labels = [label.encode() for label in name.split(".")]
        if max(map(len, labels)) > _LONGEST_LABEL_BYTES:
            raise _refusal("bad_name", _INVALID, typed)
        wire = b"".join(bytes([len(label)]) + label for label in labels) + b"\0"
        node = reduce(lambda parent, label: keccak(parent + keccak(label)), labels[::-1], bytes(32))
        call = {"to": UNIVERSAL_RESOLVER, "data": "0x" + _RESOLVE(wire, _ADDR(node)).hex()}
        try:
            reply = await self._rpc.call("eth_call", [call, "latest"], _DATA)
        except RpcError as error:
            if _OFF_CHAIN in str(error.data)[:200]:
                raise _refusal("off_chain_name", _ELSEWHERE, name) from None
            if "revert" in error.message.lower():
                raise _refusal("unknown_name", _UNSET, name) from None
            raise
        if not (resolved := _RESOLVE.result(Outcome(True, reply))):
            raise UnreadableError(f"{NODE} for Ethereum has no ENS", "Give the address instead.")
        address: str | None = _ADDR.result(Outcome(True, resolved[0]))
        if address is None or address == ZERO_ADDRESS:
            raise _refusal("unknown_name", _UNSET, name)
        return address


def _normalised(typed: str) -> str:
    # Imported here because its tables take most of a second to load.
    from ens_normalize import DisallowedSequence, ens_normalize  # type: ignore[import-untyped]

    try:
        return str(ens_normalize(typed))
    except DisallowedSequence:
        raise _refusal("bad_name", _INVALID, typed) from None


def _refusal(code: str, template: str, name: str) -> InputError:
    named = Figure.name("ENS name", name, USER)
    return InputError(code, Sentence.of(f"{template} Or give the address itself.", ens_name=named))
