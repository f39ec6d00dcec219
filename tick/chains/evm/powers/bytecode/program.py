"""Explores all the functions of one piece of bytecode, within a budget."""

from collections.abc import Set
from dataclasses import dataclass

from evmole import contract_info

from tick.chains.evm.powers.bytecode.calldata import argument_words
from tick.chains.evm.powers.bytecode.calls import Code
from tick.chains.evm.powers.bytecode.cpu_budget import CpuBudget, TooComplexError, current_budget
from tick.chains.evm.powers.bytecode.explorer import Explorer
from tick.chains.evm.powers.bytecode.flow import FlowGraph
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
# Proxies handle their upgrade call in the fallback, where evmole finds no arguments.
_UPGRADE_ARGUMENTS = "address,bytes"
# A few seconds of work, and enough for all but the largest reflection tokens.
_STEPS = 6_500_000
# Steps per function in each pass. Every function gets a short pass before any gets a long one.
_PASS_STEPS = (10_000, 3_000_000)
_MOST_FUNCTIONS = 250
# evmole takes up to a millisecond for the arguments of each, and cannot be interrupted.
_MOST_FUNCTIONS_BRIEFLY = 100


@dataclass(frozen=True, eq=False)
class Program:
    flows: tuple[FlowGraph, ...]
    constants: tuple[int, ...]

    @property
    def size(self) -> int:
        return sum(len(flow.nodes) for flow in self.flows)


def explore_briefly(code: bytes) -> Program:
    """Explore the code inside `compute`. Raise `TooComplexError` if it needs a worker."""
    return explore(code, current_budget(), is_brief=True)


def explore(code: bytes, budget: CpuBudget, *, is_brief: bool = False) -> Program:
    shared = Code(code, budget)
    functions = len(contract_info(code, selectors=True).functions or [])
    if is_brief and functions > _MOST_FUNCTIONS_BRIEFLY:
        raise TooComplexError
    info = contract_info(code, selectors=True, arguments=functions <= _MOST_FUNCTIONS)
    arguments: dict[int | None, str] = {None: ""}
    arguments |= {int(each.selector, 16): each.arguments or "" for each in info.functions or []}
    flows = _explored(shared, arguments)
    return Program(tuple(flows.values()), tuple(shared.disassembly.constants))


def _explored(code: Code, arguments: dict[int | None, str]) -> dict[int | None, FlowGraph]:
    flows: dict[int | None, FlowGraph] = {}
    known: Set[int | None] = arguments.keys()
    steps = _STEPS
    for pass_steps in _PASS_STEPS:
        waiting = [each for each in arguments if each not in flows or not flows[each].complete]
        # `transfer` goes first, as it finds the body that the two share.
        waiting.sort(key=lambda each: each == int.from_bytes(TRANSFER_FROM.selector))
        for selector in waiting:
            allowed = min(steps, pass_steps)
            if selector in flows and allowed <= _PASS_STEPS[0]:
                break
            types = _STANDARD_ARGUMENTS.get(selector, arguments[selector])
            flow = flows[selector] = FlowGraph(selector, types, argument_words(types))
            explorer = Explorer(code, flow, allowed, known)
            explorer.run()
            steps -= allowed - explorer.machine.steps
            waiting += explorer.other_selectors
            arguments |= dict.fromkeys(explorer.other_selectors, _UPGRADE_ARGUMENTS)
    return flows
