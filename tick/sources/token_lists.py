"""Curated token lists, from their publishers. Only the publisher can add a token to one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from pydantic import Field, TypeAdapter

from tick.config.chain import SOLANA, Chain
from tick.config.settings import shipped_table
from tick.domain.figure import Source
from tick.domain.token import Listing
from tick.sources.base import ApiModel, Sources
from tick.sources.jupiter import jupiter_upstream
from tick.sources.transport import Reply, Request

MINTS_PER_LOOKUP = 100
_CACHE_SECONDS = 6 * 3_600
_LOOKUP_CREDITS = 10
# Solana has no chain id, so Uniswap gives it one.
_SOLANA_ID = 501000101
_PANCAKESWAP_FILES = {
    1: "eth-default",
    56: "extended",
    8453: "base-default",
    42161: "arbitrum-default",
}
_BUILT_IN = Source(upstream="Tick's list of bridged assets")


class _ListedToken(ApiModel):
    chain_id: int | None = None
    address: str
    name: str | None = None
    symbol: str | None = None


class _TokenList(ApiModel):
    # An empty list would make every bridged asset look like a copy.
    tokens: list[_ListedToken] = Field(min_length=1)


class _Mint(ApiModel):
    id: str
    name: str | None = None
    symbol: str | None = None
    is_verified: bool | None = None
    audit: dict[str, object] | None = None


_MINTS = TypeAdapter(list[_Mint])


class TokenLists:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def offered(self, chain: Chain) -> list[str]:
        """Return the names of the lists that cover the chain and are switched on."""
        covers = {
            "uniswap_tokens": True,
            "pancakeswap_tokens": chain.chain_id in _PANCAKESWAP_FILES,
            "jupiter": chain.family == "solana",
        }
        return [name for name, covered in covers.items() if covered and self._sources.has(name)]

    async def load(self, name: str, chain: Chain, addresses: Sequence[str] = ()) -> list[Listing]:
        """Return one list's tokens on the chain, with one cached request. Jupiter's list is too
        large to load whole, so it is asked only about `addresses`, at most MINTS_PER_LOOKUP."""
        fetch, upstream = self._sources.transport.fetch, self._sources.upstream
        if name == "jupiter":
            query = (("query", ",".join(sorted(addresses))),)
            jupiter = jupiter_upstream(self._sources)
            request = Request(jupiter, "/tokens/v2/search", query, cost=_LOOKUP_CREDITS)
            return (
                await fetch(request, _verified, cache_seconds=_CACHE_SECONDS) if addresses else []
            )
        chain_id = chain.chain_id or _SOLANA_ID
        if name == "uniswap_tokens":
            request = Request(upstream(name, "Uniswap's token list"))
        else:
            path = f"/pancakeswap-{_PANCAKESWAP_FILES[chain_id]}.json"
            request = Request(upstream(name, "PancakeSwap's token list"), path)
        source, entries = await fetch(request, _by_chain, cache_seconds=_CACHE_SECONDS)
        fold = str.lower if chain.family == "evm" else str
        return [
            Listing(source, chain.name, fold(entry.address), entry.name, entry.symbol)
            for entry in entries.get(chain_id, ())
        ]


def bridged_assets(chain: Chain) -> list[Listing]:
    """Return the bridged assets that ship with Tick, which need no request."""
    symbols = shipped_table("config/builtin/bridged.toml").get(chain.name, {})
    return [Listing(_BUILT_IN, chain.name, at, None, symbol) for at, symbol in symbols.items()]


def _by_chain(reply: Reply) -> tuple[Source, Mapping[int | None, list[_ListedToken]]]:
    reply.raise_for_status()
    entries = defaultdict(list)
    for entry in _TokenList.model_validate_json(reply.body).tokens:
        entries[entry.chain_id].append(entry)
    return Source(upstream=reply.upstream.title, time=datetime.now(UTC)), entries


def _verified(reply: Reply) -> list[Listing]:
    reply.raise_for_status()
    source = Source(upstream="Jupiter's verified list", time=datetime.now(UTC))
    return [
        Listing(source, SOLANA, mint.id, mint.name, mint.symbol)
        for mint in _MINTS.validate_json(reply.body)
        # Jupiter marks a suspicious token by the presence of this key, whatever its value.
        if mint.is_verified and "isSus" not in (mint.audit or {})
    ]
