"""The stock token addresses that ship with Tick."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def shipped_xstocks() -> dict[str, dict[str, str]]:
    """The name and Solana mint of each, by symbol."""
    return dict(_shipped()["xstocks"])


def price_feed(token: str) -> str | None:
    """Chainlink's feed for a Robinhood stock token."""
    feed: str | None = _shipped()["feeds"].get(token)
    return feed


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads((files("tick.config") / "builtin" / "stocks.toml").read_text("utf-8"))
