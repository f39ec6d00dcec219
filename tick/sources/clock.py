"""The clock that waits and budgets of time are measured on."""

import asyncio


def now() -> float:
    """The event loop's, so that it agrees with every timeout."""
    return asyncio.get_running_loop().time()
