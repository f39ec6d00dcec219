"""A call of a program that LiteSVM lacks, played by the instructions that it would issue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from solders.instruction import Instruction


@dataclass(frozen=True)
class Invocation:
    instruction: Instruction
    """What the transaction shows. It is not run."""
    steps: Sequence["Step"] = ()
    """These are run, and show as its inner instructions."""
    logged: Sequence[bytes] = ()
    """Events that it writes to the log."""


Step = Instruction | Invocation


def runnable(steps: Sequence[Step]) -> Iterator[Instruction]:
    for step in steps:
        if isinstance(step, Invocation):
            yield from runnable(step.steps)
        else:
            yield step
