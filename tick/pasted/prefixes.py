"""The chain that is written against an address: EIP-3770, EIP-681, CAIP-10 and CAIP-19."""

import re

from tick.pasted.sites import known_chain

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


def chain_around(text: str, start: int, end: int) -> tuple[str | None, int, int]:
    """For the address at `start:end`: its chain, and its span with the words that name it."""
    if text[start - 1 : start] != ":":
        return None, start, end
    prefix = _PREFIX.search(text, max(0, start - _LONGEST), start)
    if prefix is None or (chain := _chain(prefix)) is None:
        return None, start, end
    if after := _CHAIN_ID_AFTER.match(text, end):
        return known_chain(after[1]) or after[1], prefix.start(), after.end()
    return chain, prefix.start(), end


def names_a_cluster(text: str, start: int, end: int) -> bool:
    """CAIP-2 names a Solana cluster by the start of a hash, which looks like a cut-off address."""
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
