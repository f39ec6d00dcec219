"""The table of known sites and chain names, read when the first link or prefix needs it."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from tick.config.settings import shipped_table


@dataclass(frozen=True)
class Site:
    home: str | None = None
    path: str | None = None
    """A pattern whose group is the chain's name in a link's path."""
    pool_ids: bool = False
    explorer: bool = False


def site_at(host: str) -> Site | None:
    explorers, apps = _sites()["explorers"], _sites()["apps"]
    if host in apps:
        return Site(**apps[host])
    if host in explorers:
        return Site(home=explorers[host], explorer=True)
    # Explorers give every network a subdomain, and add networks faster than a table can follow.
    if ".".join(host.split(".")[-2:]) in explorers:
        return Site(home=host, explorer=True)
    return None


def known_chain(spelling: str) -> str | None:
    return _chain_names().get(_key(spelling))


def is_built_in(chain: str) -> bool:
    return chain in _built_in_chains()


@cache
def quote_assets() -> frozenset[str]:
    """Native coins and stablecoins, in lower case: the side of a swap that nobody asks about."""
    native_stand_ins = ("0x" + "0" * 40, "0x" + "e" * 40, "1" * 32, "So" + "1" * 41)
    listed = (
        address
        for chain in _built_in_chains().values()
        for address in (chain["wrapped_native"], *chain["stablecoins"])
    )
    return frozenset(address.lower() for address in (*native_stand_ins, *listed))


@cache
def _chain_names() -> dict[str, str]:
    built_in = (
        (name, [*chain.get("aliases", ()), str(chain.get("chain_id", name))])
        for name, chain in _built_in_chains().items()
    )
    return {
        _key(spelling): name
        for name, spellings in (*built_in, *_sites()["chains"].items())
        for spelling in (name, *spellings)
    }


def _key(spelling: str) -> str:
    return re.sub(r"[-_ ]", "", spelling.lower())


def _sites() -> dict[str, Any]:
    return shipped_table("pasted/sites.toml")


def _built_in_chains() -> dict[str, Any]:
    return shipped_table("config/builtin/chains.toml")
