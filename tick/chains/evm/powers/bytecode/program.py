"""All the functions of one piece of code."""

import asyncio
from collections.abc import Set
from dataclasses import dataclass
from threading import Condition

from cachetools import LRUCache, cached
from eth_utils.crypto import keccak
from evmole import contract_info

from tick.chains.evm.powers.bytecode.calldata import argument_words
from tick.chains.evm.powers.bytecode.effort import Effort
from tick.chains.evm.powers.bytecode.evmole_storage import slots_written
from tick.chains.evm.powers.bytecode.explorer import Explorer
from tick.chains.evm.powers.bytecode.flow import Flow
from tick.chains.evm.powers.bytecode.listing import Listing
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function

TRANSFER_FROM = Function("transferFrom(address,address,uint256)")
_STANDARD_ARGUMENTS: dict[int | None, str] = {
    int.from_bytes(erc20.BALANCE_OF.selector): "address",
    int.from_bytes(erc20.ALLOWANCE.selector): "address,address",
    int.from_bytes(erc20.TRANSFER.selector): "address,uint256",
    int.from_bytes(erc20.APPROVE.selector): "address,uint256",
    int.from_bytes(TRANSFER_FROM.selector): "address,address,uint256",
}
# Proxies take their upgrade call in the fallback, where evmole finds no arguments.
_UPGRADE_ARGUMENTS = "address,bytes"
# A few seconds of work, and enough for all but the largest reflection tokens.
_STEPS = 5_500_000
_CPU_SECONDS = 4
# Every function gets a short turn before any gets a long one.
_TURNS = (10_000, 2_600_000)
_MOST_FUNCTIONS = 250


@dataclass(frozen=True, eq=False)
class Program:
    flows: tuple[Flow, ...]
    constants: tuple[int, ...]


async def program_of(code: bytes) -> Program:
    return await asyncio.to_thread(_analysed, code)


@cached(LRUCache(maxsize=128), key=keccak, condition=Condition())
def _analysed(code: bytes) -> Program:
    """Launchpads deploy the same code thousands of times."""
    listing = Listing.of(code)
    modest = len(contract_info(code, selectors=True).functions or []) <= _MOST_FUNCTIONS
    info = contract_info(code, selectors=True, arguments=modest)
    arguments: dict[int | None, str] = {None: ""}
    arguments |= {int(each.selector, 16): each.arguments or "" for each in info.functions or []}
    flows = _explored(listing, arguments)
    sampled = {selector: flow for selector, flow in flows.items() if flow.is_sampled}
    written = slots_written(code) if sampled else []
    for flow in sampled.values():
        flow.complete &= written is not None
        theirs = {slot for selector, slot in written or () if selector == flow.selector}
        flow.missed = frozenset(theirs - flow.written)
    return Program(tuple(flows.values()), tuple(dict.fromkeys(listing.constants)))


def _explored(listing: Listing, arguments: dict[int | None, str]) -> dict[int | None, Flow]:
    flows: dict[int | None, Flow] = {}
    known: Set[int | None] = arguments.keys()
    steps, effort = _STEPS, Effort(_CPU_SECONDS)
    for turn in _TURNS:
        waiting = [each for each in arguments if each not in flows or not flows[each].complete]
        for selector in waiting:
            allowed = min(steps, turn)
            if selector in flows and allowed <= _TURNS[0]:
                break
            types = _STANDARD_ARGUMENTS.get(selector, arguments[selector])
            flow = flows[selector] = Flow(selector, types, argument_words(types))
            explorer = Explorer(listing, flow, known, allowed, effort)
            explorer.run()
            steps -= allowed - explorer.machine.steps
            waiting += explorer.other_selectors
            arguments |= dict.fromkeys(explorer.other_selectors, _UPGRADE_ARGUMENTS)
    return flows
