"""The `financial_calc` tool, for arithmetic that no other tool does."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from tick.domain.result import ToolResult
from tick.tools.calculator import limits
from tick.tools.calculator.calculation import UNITS, build_calculation
from tick.tools.calculator.report import calculate
from tick.tools.declaration import Arguments, Context, Tool

# Large calculations take turns, to keep to the memory limit and to delay no small sum.
_LARGE_CALCULATIONS = ThreadPoolExecutor(max_workers=1, thread_name_prefix="calculator")
_SMALL_OPERATIONS = 30_000
_SECONDS_TO_REPORT = 1
# The JSON number 1.500 is not ambiguous as the text "1.500" is, and an exponent keeps it so.
_Value = Annotated[
    str,
    BeforeValidator(
        lambda given: f"{given:e}" if isinstance(given, Decimal) else given,
        json_schema_input_type=str | float,
    ),
]


class CalculationArguments(Arguments):
    inputs: dict[str, _Value] = Field(
        default={},
        max_length=limits.INPUTS,
        description='Name to value: "{{key}}" for a figure in this chat, or a number to assume.',
    )
    formulas: dict[str, str] = Field(
        min_length=1,
        max_length=limits.FORMULAS,
        description="Name to expression. Put the main result last.",
    )
    periods: int = Field(
        default=1, ge=1, le=limits.PERIODS, description="How many times the formulas run."
    )
    scenarios: dict[str, dict[str, _Value]] = Field(
        default={},
        max_length=limits.SCENARIOS,
        description="Scenario name to the inputs that it replaces.",
    )
    units: dict[str, str] = Field(
        default={},
        max_length=limits.INPUTS + limits.FORMULAS,
        description=f"Name to one of {', '.join(UNITS)}. Without one, a plain number.",
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_left_out(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {field: value for field, value in given.items() if value is not None}


async def financial_calc(arguments: CalculationArguments, context: Context) -> ToolResult:
    stop_at = time.monotonic() + context.deadline.seconds_left - _SECONDS_TO_REPORT
    calculation = await asyncio.to_thread(
        build_calculation, **dict(arguments), cited=context.cited, stop_at=stop_at
    )
    executor = None if calculation.operations <= _SMALL_OPERATIONS else _LARGE_CALCULATIONS
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(executor, calculate, TOOL.name, calculation, stop_at)


TOOL = Tool(
    name="financial_calc",
    description=(
        "Does any sum that another tool did not, from one line to a model over many periods with "
        "scenarios. Never do arithmetic yourself. Give a figure that you have, the user's numbers "
        'included, as an input "{{key}}". Any other number is shown to the user as an assumption. '
        "Percentages: a {{key}} percent figure runs from 0 to 100, so write tax / 100; an input "
        'typed as "5%" is 0.05; a result with the unit percent must run from 0 to 100, so write '
        "gain / start * 100. Formulas use + - * / ** // %, comparisons, and, or, not, "
        "`a if test else b`, abs, round, floor, ceil, sqrt, ln, log10 and exp. They run once a "
        "period; `period` counts from 1 and prev(name, first) is last period's value. sum, mean, "
        "median, stdev, min, max, npv(rate, flow) and irr(flow) take one series over the periods "
        "so far, or a list of values. npv discounts the first flow by one period; its rate and "
        "irr are fractions. The figures are the last period's values: `balance`, `low.balance`. "
        "Name things with plain nouns, such as net_proceeds."
    ),
    arguments=CalculationArguments,
    run=financial_calc,
    reads_ledger=True,
    example={
        "inputs": {"start": "1000", "growth": "0.05"},
        "periods": 12,
        "formulas": {"balance": "prev(balance, start) * (1 + growth)", "gain": "balance - start"},
        "scenarios": {"low": {"growth": "0.01"}},
        "units": {"balance": "usd", "gain": "usd"},
    },
    deadline_seconds=limits.SECONDS,
)
