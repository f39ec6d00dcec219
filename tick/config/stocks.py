"""The stock token addresses that ship with Tick."""

from tick.config.settings import shipped_table

_STOCKS = "config/builtin/stocks.toml"


def shipped_xstocks() -> dict[str, dict[str, str]]:
    """Return the name and Solana mint of each xStock, by symbol."""
    return dict(shipped_table(_STOCKS)["xstocks"])


def price_feed(token: str) -> str | None:
    """Return the address of Chainlink's price feed for a Robinhood stock token."""
    feed: str | None = shipped_table(_STOCKS)["feeds"].get(token)
    return feed
