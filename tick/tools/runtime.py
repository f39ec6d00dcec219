"""Starts and stops everything that the tools need."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from tick.config.settings import Settings
from tick.sources.meter import Meter
from tick.sources.scheduler import is_background
from tick.store.budget import Budget, open_budget
from tick.store.store import open_store
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import Toolbox


@asynccontextmanager
async def open_tools(settings: Settings, meter: Meter | None = None) -> AsyncIterator[SingleFlight]:
    """Open the store and the tools, with the operator's credit budgets applied."""
    async with AsyncExitStack() as stack:
        meter = meter or Meter()
        store = await stack.enter_async_context(open_store(settings, meter.store_failed))
        toolbox = await stack.enter_async_context(Toolbox(settings, meter=meter))
        for name, service in settings.sources.items():
            if service.url and service.credits_per_day:
                opening = open_budget(store, name, service.credits_per_day)
                budget = await stack.enter_async_context(opening)
                for upstream in (*settings.sources, *settings.chains):
                    if settings.budget_of(upstream) == name:
                        toolbox.sources.transport.budgets[upstream] = partial(_take, budget)
        yield SingleFlight(toolbox, store)


def _take(budget: Budget, cost: int) -> bool:
    """Keep the second half of a day's credits from watches, for questions."""
    return budget.take(cost, leave_half=is_background())
