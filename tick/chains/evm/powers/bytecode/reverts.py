"""Finds the code that reverts whatever the state, such as the failing side of a `require`."""

from tick.chains.evm.powers.bytecode.disassembly import Disassembly
from tick.chains.evm.powers.bytecode.terms import OPERANDS

# The instructions that build an error message, with the words that each pops and pushes.
_EFFECTS = {op: (count, 1) for op, count in (OPERANDS | {"gt": 2, "sgt": 2, "mload": 1}).items()}
_EFFECTS |= dict.fromkeys(("codecopy", "returndatacopy", "mcopy"), (3, 0))
_EFFECTS |= dict.fromkeys(("caller", "returndatasize"), (0, 1))
_EFFECTS |= {"mstore": (2, 0), "jumpdest": (0, 0)}
_MOST_RUNS = 200


def always_reverts(disassembly: Disassembly, start: int) -> bool:
    """Follow every way from `start`, knowing only the jump targets that are pushed on the way."""
    targets = disassembly.jump_targets
    waiting: list[tuple[int, tuple[int | None, ...]]] = [(start, ())]
    seen = set(waiting)
    for _ in range(_MOST_RUNS):
        if not waiting:
            return True
        pc, known = waiting.pop()
        run = disassembly.runs.get(pc) or disassembly.run_from(pc)
        if run.op in ("revert", "invalid"):
            continue
        stack = [*[None] * (run.depth + 3), *known, *run.constants]
        stack[run.replaced] = [stack[each] for each in run.picks]
        onward = [run.next] * (run.op != "jump")
        if run.op in ("jump", "jumpi"):
            if (target := stack.pop()) is None or target not in targets:
                return False
            onward.append(target)
            del stack[len(stack) - (run.op == "jumpi") :]
        elif run.op in _EFFECTS:
            popped, pushed = _EFFECTS[run.op]
            stack[len(stack) - popped :] = [None] * pushed
        elif run.op != "enter":
            return False
        while stack and stack[0] not in targets:
            del stack[0]
        new = {(each, tuple(stack)) for each in onward} - seen
        seen |= new
        waiting += sorted(new, key=lambda each: each[0])
    return False
