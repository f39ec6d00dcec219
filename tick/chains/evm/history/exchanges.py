"""The known wallets of custodial exchanges."""

import tomllib
from functools import cache
from importlib.resources import files


def exchange_of(address: str) -> str | None:
    """The exchange's name."""
    return _names().get(address)


@cache
def _names() -> dict[str, str]:
    listed = tomllib.loads((files(__package__) / "exchanges.toml").read_text("utf-8"))
    return {address: name for name, addresses in listed.items() for address in addresses}
