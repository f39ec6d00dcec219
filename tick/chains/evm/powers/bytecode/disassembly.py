"""Disassembles bytecode, and precomputes runs of stack instructions for speed."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Self

from evmole import contract_info

_NUMBERED = re.compile(r"(push|dup|swap|log)(\d+)")
_LONGEST_RUN = 64
# A PUSH2 that no jump follows, which may be a return address.
_PUSHED = re.compile(rb"\x61(?=(..)[^\x56\x57])", re.DOTALL)
# A PUSH2, the mask that compilers put on a library's function, a JUMP, and a JUMPDEST to return to.
_CALL = re.compile(rb"\x61(..)(?:[\x90-\x9f]*\x63\xff{4}\x16)?\x56(?=\x5b)", re.DOTALL)


class InstructionRun(NamedTuple):
    """A run of PUSH, DUP, SWAP, POP and static jumps as one stack permutation, followed by the next
    other instruction, `op`. Most instructions only shuffle the stack, so this saves time."""

    constants: list[int]
    """Pushed before the permutation is applied."""
    replaced: slice
    picks: list[int]
    """The stack positions of the words that replace the slice `replaced`."""
    depth: int
    """How many words the stack must have."""
    steps: int
    op: str
    """`enter` stands for a jump to the routine at `next`."""
    operand: int
    next: int


@dataclass(frozen=True)
class Disassembly:
    code: bytes
    texts: dict[int, str]
    """Each instruction as evmole writes it, by offset."""
    jump_targets: frozenset[int]
    routines: frozenset[int]
    """The offsets that seem to be called as internal functions."""
    runs: dict[int, InstructionRun] = field(default_factory=dict)
    """The runs computed so far, by offset."""

    @classmethod
    def of(cls, code: bytes) -> Self:
        texts = dict(contract_info(code, disassemble=True).disassembled or [])
        targets = frozenset(at for at, text in texts.items() if text == "JUMPDEST")
        pushed = set(map(int.from_bytes, _PUSHED.findall(code)))
        called = (int.from_bytes(each[1]) for each in _CALL.finditer(code) if each.end() in pushed)
        return cls(code, texts, targets, targets.intersection(called))

    @property
    def constants(self) -> list[int]:
        """The numbers that it pushes, each once."""
        decoded = map(_decoded, dict.fromkeys(self.texts.values()))
        return [number for op, number, _ in decoded if op == "push"]

    def run_from(self, start: int) -> InstructionRun:
        constants: list[int] = []
        # The new top of the stack: indexes into `constants`, or negative positions in the old
        # stack.
        top: list[int] = []
        depth, steps, offset = 0, 0, start
        while True:
            op, number, size = _decoded(self.texts.get(offset, "STOP"))
            if op in ("pc", "codesize"):
                op, number = "push", offset if op == "pc" else len(self.code)
            offset += size
            steps += 1
            while len(top) < {"dup": number, "swap": number + 1, "pop": 1}.get(op, 0):
                depth += 1
                top.insert(0, -depth)
            if op == "push":
                top.append(len(constants))
                constants.append(number)
            elif op == "dup":
                top.append(top[-number])
            elif op == "swap":
                top[-1], top[-1 - number] = top[-1 - number], top[-1]
            elif op == "pop":
                top.pop()
            elif op == "jump" and top and top[-1] >= 0 and constants[top[-1]] in self.jump_targets:
                offset = constants[top.pop()]
                op = "enter" if offset in self.routines else "jumpdest"
            elif op == "and" and len(top) > 1 and min(top[-2:]) >= 0:
                # Compilers mask the offset of a library's function before they jump to it.
                constants.append(constants[top.pop()] & constants[top.pop()])
                top.append(len(constants) - 1)
            elif op != "jumpdest":
                break
            if op == "enter" or steps == _LONGEST_RUN:
                op = op if op == "enter" else "jumpdest"
                break
        size = depth + len(constants)
        replaced = slice(-size, None) if size else slice(0, 0)
        picks = [each - len(constants) for each in top]
        run = InstructionRun(constants, replaced, picks, depth, steps, op, number, offset)
        return self.runs.setdefault(start, run)


@lru_cache(maxsize=4096)
def _decoded(text: str) -> tuple[str, int, int]:
    """Return an instruction's name, its immediate or index, and its size."""
    op, _, immediate = text.lower().partition(" ")
    if not (numbered := _NUMBERED.fullmatch(op)):
        return "invalid" if op == "?" else op, 0, 1
    if numbered[1] == "push":
        return "push", int(immediate or "0", 16), 1 + int(numbered[2])
    return numbered[1], int(numbered[2]), 1
