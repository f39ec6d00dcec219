"""The known wallets of custodial exchanges."""

import tomllib
from functools import cache
from importlib.resources import files


def exchange_of(address: str) -> str | None:
    """Return the name of the exchange that owns `address`, if it is a known one."""
    return _names().get(address)


@cache
def _names() -> dict[str, str]:
    listed = tomllib.loads((files(__package__) / "exchanges.toml").read_text("utf-8"))
    return {address: name for name, addresses in listed.items() for address in addresses}
