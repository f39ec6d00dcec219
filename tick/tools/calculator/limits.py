"""What bounds a calculation's time and memory. Every number has a fixed size, so the count of
values bounds the memory, and a clock read between formulas bounds the time."""

import time

from tick.domain.errors import InputError

SECONDS = 10
INPUTS = 100
FORMULAS = 100
SCENARIOS = 10
PERIODS = 10_000
NAME_LENGTH = 40
FORMULA_LENGTH = 1_000
TOTAL_LENGTH = 20_000
BRACKET_DEPTH = 30
OPERATION_DEPTH = 100
VALUES = 200_000
OPERATIONS = 4_000_000
LARGEST_EXPONENT = 99
SMALLEST_EXPONENT = -999


class FormulaError(InputError):
    """Raised where the formula's name is not known; `within` adds it."""

    def within(self, formula: str, where: str = "") -> InputError:
        return InputError(self.code, f"Formula “{formula}”{where}: {self}.")


def check_clock(stop_at: float) -> None:
    if time.monotonic() >= stop_at:
        raise FormulaError(
            "calculation_too_slow",
            f"the calculation did not finish within {SECONDS} seconds. Use fewer periods, "
            "scenarios or powers, or try again",
        )
