"""Explores all the functions of one piece of bytecode, within a budget."""

import json
import subprocess
import sys
from collections.abc import Set
from dataclasses import dataclass

from evmole import contract_info

from tick.chains.evm.powers.bytecode.calldata import argument_words
from tick.chains.evm.powers.bytecode.cpu_budget import CpuBudget, TooComplexError, current_budget
from tick.chains.evm.powers.bytecode.disassembly import Disassembly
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

# evmole runs in a subprocess, as some code keeps it busy for minutes while it holds the GIL.
_EVMOLE_SCRIPT = """
import json, signal, sys, evmole
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (2**27, 2**27))
if sys.platform != "win32":
    signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
info = evmole.contract_info(sys.stdin.buffer.read(), selectors=True, arguments=True, storage=True)
json.dump([(selector, each.slot) for each in info.storage for selector in each.writes], sys.stdout)
"""
_EVMOLE_SECONDS = 3
_BRIEF_EVMOLE_SECONDS = 0.3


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
    """Explore the code, and cross-check the sampled functions' writes against evmole's."""
    disassembly = Disassembly.of(code)
    functions = len(contract_info(code, selectors=True).functions or [])
    if is_brief and functions > _MOST_FUNCTIONS_BRIEFLY:
        raise TooComplexError
    info = contract_info(code, selectors=True, arguments=functions <= _MOST_FUNCTIONS)
    arguments: dict[int | None, str] = {None: ""}
    arguments |= {int(each.selector, 16): each.arguments or "" for each in info.functions or []}
    flows = _explored(disassembly, arguments, budget)
    sampled = {selector: flow for selector, flow in flows.items() if flow.is_sampled}
    seconds = _BRIEF_EVMOLE_SECONDS if is_brief else _EVMOLE_SECONDS
    written = _evmole_writes(code, seconds) if sampled else []
    if is_brief and written is None:
        raise TooComplexError
    for flow in sampled.values():
        flow.complete &= written is not None
        by_evmole = {slot for selector, slot in written or () if selector == flow.selector}
        flow.missed = frozenset(by_evmole - flow.written)
    return Program(tuple(flows.values()), tuple(disassembly.constants))


def _explored(
    disassembly: Disassembly, arguments: dict[int | None, str], budget: CpuBudget
) -> dict[int | None, FlowGraph]:
    flows: dict[int | None, FlowGraph] = {}
    known: Set[int | None] = arguments.keys()
    steps = _STEPS
    for pass_steps in _PASS_STEPS:
        waiting = [each for each in arguments if each not in flows or not flows[each].complete]
        for selector in waiting:
            allowed = min(steps, pass_steps)
            if selector in flows and allowed <= _PASS_STEPS[0]:
                break
            types = _STANDARD_ARGUMENTS.get(selector, arguments[selector])
            flow = flows[selector] = FlowGraph(selector, types, argument_words(types))
            explorer = Explorer(disassembly, flow, known, allowed, budget)
            explorer.run()
            steps -= allowed - explorer.machine.steps
            waiting += explorer.other_selectors
            arguments |= dict.fromkeys(explorer.other_selectors, _UPGRADE_ARGUMENTS)
    return flows


def _evmole_writes(code: bytes, seconds: float) -> list[tuple[int, int]] | None:
    """Return the (selector, slot) writes that evmole finds, or None if it cannot read the code."""
    command = [sys.executable, "-P", "-c", _EVMOLE_SCRIPT, str(seconds)]
    try:
        run = subprocess.run(
            command, input=code, capture_output=True, timeout=10 * seconds, check=True
        )
    except (subprocess.SubprocessError, OSError):
        return None
    return [(int(selector, 16), int(slot, 16)) for selector, slot in json.loads(run.stdout)]
