"""Disassembles bytecode, and precomputes runs of stack instructions for speed."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from evmole import contract_info

_NUMBERED = re.compile(r"(push|dup|swap|log)(\d+)")
_LONGEST_INSTRUCTION = 33
_LONGEST_RUN = 64


class InstructionRun(NamedTuple):
    """A run of PUSH, DUP, SWAP, POP and static jumps as one stack permutation, followed by the next
    other instruction, `op`. Most instructions only shuffle the stack, so this saves time."""

    constants: list[int]
    """Pushed before the permutation is applied."""
    replaced: slice
    picks: list[int]
    """The stack positions of the words that replace the slice `replaced`."""
    steps: int
    op: str
    operand: int
    next: int


@dataclass(frozen=True)
class Disassembly:
    code: bytes
    instructions: list[tuple[str, int, int]]
    """By offset: the opcode's name, its immediate or index, and the next instruction's offset."""
    jump_targets: frozenset[int]
    runs: dict[int, InstructionRun] = field(default_factory=dict)
    """The runs computed so far, by offset."""

    @classmethod
    def of(cls, code: bytes) -> Self:
        instructions = [("stop", 0, 0)] * (len(code) + _LONGEST_INSTRUCTION)
        for offset, text in contract_info(code, disassemble=True).disassembled or []:
            op, number, size = text.split()[0].lower(), 0, 1
            if numbered := _NUMBERED.fullmatch(op):
                op, number = numbered[1], int(numbered[2])
            if op == "push":
                size += number
                number = int.from_bytes(code[offset + 1 : offset + size])
            elif op in ("pc", "codesize"):
                op, number = "push", offset if op == "pc" else len(code)
            instructions[offset] = ("invalid" if op == "?" else op, number, offset + size)
        targets = (offset for offset, (op, _, _) in enumerate(instructions) if op == "jumpdest")
        return cls(code, instructions, frozenset(targets))

    @property
    def constants(self) -> list[int]:
        return [number for op, number, _ in self.instructions if op == "push"]

    def run_from(self, start: int) -> InstructionRun:
        constants: list[int] = []
        # The new top of the stack: indexes into `constants`, or negative positions in the old
        # stack.
        top: list[int] = []
        depth, steps, offset = 0, 0, start
        while True:
            op, number, offset = self.instructions[offset]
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
            elif op != "jumpdest":
                break
            if steps == _LONGEST_RUN:
                op = "jumpdest"
                break
        size = depth + len(constants)
        replaced = slice(-size, None) if size else slice(0, 0)
        picks = [each - len(constants) for each in top]
        self.runs[start] = InstructionRun(constants, replaced, picks, steps, op, number, offset)
        return self.runs[start]
