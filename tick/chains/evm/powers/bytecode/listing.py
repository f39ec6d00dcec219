"""Code as instructions, by their offsets."""

import re
from dataclasses import dataclass
from typing import Self

from evmole import contract_info

_NUMBERED = re.compile(r"(push|dup|swap|log)(\d+)")
_LONGEST_INSTRUCTION = 33


@dataclass(frozen=True)
class Listing:
    code: bytes
    instructions: list[tuple[str, int, int]]
    """The operation, its number if it has one, and the offset of the next."""
    jump_targets: frozenset[int]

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
