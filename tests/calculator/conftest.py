from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.support.environment import local_settings
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Source
from tick.tools.toolbox import Toolbox

CHAIN = Source(upstream="rpc", block=7, time=datetime(2026, 5, 1, tzinfo=UTC))
LEDGER = {
    "r1.sell_tax": Figure.percent("Sell tax", Decimal("12.3456789"), CHAIN).flagged(),
    "r1.price": Figure.usd("Price", Decimal("2.5"), CHAIN),
    "r1.holders": Figure.count("Holders", 420, CHAIN),
    "r1.symbol": Figure.name("Symbol", "123", CHAIN),
    "user.1": Figure.usd("Your amount", 500, USER),
    "user.2": Figure.percent("Your percentage", 40, USER),
}


class Calculator:
    def __init__(self, toolbox):
        self.toolbox = toolbox

    async def __call__(self, formulas, inputs=None, *, cited=None, **rest):
        formulas = {"answer": formulas} if isinstance(formulas, str) else formulas
        arguments = {"formulas": formulas, "inputs": inputs, **rest}
        return await self.toolbox.run("financial_calc", arguments, cited=cited)

    async def chat(self, formulas, inputs=None, **rest):
        return await self(formulas, inputs, cited=LEDGER.get, **rest)

    async def value(self, *arguments, **rest):
        return (await self.chat(*arguments, **rest)).figures["answer"].value

    async def refusal(self, *arguments, **rest):
        with pytest.raises(InputError) as refused:
            await self.chat(*arguments, **rest)
        assert type(refused.value) is InputError, "its subclasses are other statuses than 422"
        return refused.value


@pytest.fixture(scope="module")
async def calc():
    async with Toolbox(local_settings()) as toolbox:
        yield Calculator(toolbox)
