"""Known sites and chain names, and the chain prefixes of EIP-3770, EIP-681, CAIP-10 and CAIP-19."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from tick.config.settings import shipped_table

_LONGEST = 60
_PREFIX = re.compile(
    r"""(?<![0-9a-z])
    (?: eip155:(?P<id>\d{1,20})
      | solana:(?P<cluster>(?!token:)[0-9a-z-]{6,32})
      | (?P<name>[a-z][0-9a-z]{1,20}(?:[-_][0-9a-z]{1,20}){0,2})
    ) (?:/(?:erc20|token|spl))? :\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_CHAIN_ID_AFTER = re.compile(r"@(\d{1,20})")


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


def is_for_sharing(host: str) -> bool:
    """Return whether people link to this host's pages to share a token, and not the site."""
    host = host.removeprefix("www.")
    return host in _sites()["sharing"] or site_at(host) is not None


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


def chain_around(text: str, start: int, end: int) -> tuple[str | None, int, int]:
    """Return the chain of the address at `start:end`, and its span including the chain's prefix."""
    if text[start - 1 : start] != ":":
        return None, start, end
    prefix = _PREFIX.search(text, max(0, start - _LONGEST), start)
    if prefix is None or (chain := _chain(prefix)) is None:
        return None, start, end
    if after := _CHAIN_ID_AFTER.match(text, end):
        return known_chain(after[1]) or after[1], prefix.start(), after.end()
    return chain, prefix.start(), end


def names_a_cluster(text: str, start: int, end: int) -> bool:
    """Return whether the span is a CAIP-2 id of a Solana cluster, which looks like a cut-off
    address."""
    return (
        end - start == 32
        and text.endswith("solana:", 0, start)
        and text.startswith((":", "/"), end)
    )


def _chain(prefix: re.Match[str]) -> str | None:
    if prefix["id"]:
        # An id that is not in the table may be a chain of the operator's own.
        return known_chain(prefix["id"]) or prefix["id"]
    if cluster := prefix["cluster"]:
        known = "solana" if cluster.lower() == "mainnet" else known_chain(cluster)
        return known if known and known.startswith("solana") else f"solana-{cluster.lower()}"
    name = prefix["name"].lower()
    compound = re.split(r"[-_]", name)
    # "polygon-amoy:" is some chain, and "my-token:" is none.
    return known_chain(name) or (name if any(map(known_chain, compound)) else None)
