"""The `token_search` tool: lists the tokens that a name could mean."""

import time
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from pydantic import Field

from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.figure import METHOD, USER, Figure, Subject
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.domain.token import NONE_LISTED, ListedTokens, Listing
from tick.pasted.addresses import find_addresses
from tick.tools.declaration import Arguments, Context, Tool
from tick.tools.shared.rows import row_about
from tick.tools.token.reference_assets import read_listed, read_reference_assets
from tick.tools.token.rules.impersonation_check import Original, ReferenceAssets, original_of
from tick.tools.token.rules.names import folded

_MOST_SHOWN = 20


@dataclass(frozen=True)
class SearchHit:
    token: Listing
    official: bool
    """Whether its address is that of an issuer's asset."""
    original: Original | None
    """The asset whose name it copies, if any."""


def candidates_for(query: str, originals: ReferenceAssets, listed: ListedTokens) -> list[SearchHit]:
    """Return the tokens with this name: issuers' assets first, then the most liquid."""
    assets = [(chain, asset, [asset.symbol, asset.name]) for chain, asset in originals.pinned]
    assets += [(s.chain, s.pinned, [s.symbol, s.ticker, s.name]) for s in originals.stocks]
    official = {(chain, asset.address) for chain, asset, _ in assets}
    tokens = {
        (chain, asset.address): Listing(METHOD, chain, asset.address, asset.name, asset.symbol)
        for chain, asset, names in assets
        if any(name and folded(name) == folded(query) for name in names)
    } | {(token.chain, token.address): token for token in originals.listings}
    found = []
    for key, token in tokens.items():
        usd = token.liquidity_usd or Decimal(0)
        like = original_of(token, token.since, usd, originals, listed)
        is_excused = key in official or (like and like.listed_by)
        found.append(SearchHit(token, key in official, None if is_excused else like))
    return sorted(found, key=lambda each: (not each.official, -(each.token.liquidity_usd or 0)))


class SearchArguments(Arguments):
    query: str = Field(max_length=100, description="A token's name or symbol.")
    chain: str | None = Field(default=None, max_length=64, description="Only on this chain.")


async def token_search(arguments: SearchArguments, context: Context) -> ToolResult:
    query = display.printable(arguments.query).strip(" $\"'“”`,?!")
    if not query or find_addresses(query).addresses:
        raise InputError("name_needed", "Give a name or a symbol. An address needs no search.")
    settings = context.sources.settings
    chain = settings.chain_named(arguments.chain) if arguments.chain else None
    if arguments.chain and not chain:
        raise context.chains.not_read(arguments.chain)
    originals = await read_reference_assets(context.sources, None, query, context.deadline)

    def candidates(listed: ListedTokens) -> list[SearchHit]:
        every = candidates_for(query, originals, listed)
        return [each for each in every if chain is None or each.token.chain == chain.name]

    suspects = defaultdict(list)
    for token in (each.token for each in candidates(NONE_LISTED) if each.original):
        suspects[token.chain].append(token.address)
    listed = await read_listed(context.sources, suspects, context.deadline)
    found = candidates(listed)
    notes = []
    if listed.unread:
        doubt = "A real bridged asset may be marked as a copycat"
        notes.append(Sentence.of(f"{doubt}: {listed.unread.cause}."))
    if originals.unread:
        notes.append(Sentence.of(f"The search is incomplete: {originals.unread.cause}."))
    if originals.switched_off:
        off = Figure.words("Sources switched off", ", ".join(originals.switched_off))
        notes.append(Sentence.of("Switched off, and so not searched: {off}.", off=off))
    return ToolResult.build(
        TOOL.name,
        Subject(kind="market", name=query),
        headline=_headline(query, found),
        notes=notes,
        data={"candidates": [_row(candidate) for candidate in found[:_MOST_SHOWN]]},
        method="Pinned assets, official stock tokens and DexScreener's search, which returns a "
        "few dozen pools at most, on the chains that Tick knows. Depth and age are those of the "
        f"pools returned. Issuers' assets come first, then the deepest, up to {_MOST_SHOWN}. No "
        "candidate was checked.",
    )


def _headline(query: str, found: list[SearchHit]) -> Sentence:
    asked = Figure.name("Name searched", query, USER)
    if not found:
        return Sentence.of(
            "No token was found for {query}. Paste its address instead.", query=asked
        )
    copies = sum(candidate.original is not None for candidate in found)
    marked = ", of which {copycats} bear another token's name" if copies else ""
    return Sentence.of(
        f"Tokens found for {{query}}: {{candidates}}{marked}. None has been checked, and anyone "
        "can copy a name: confirm the address with the project, then ask about it.",
        query=asked,
        candidates=Figure.count("Candidates", len(found), METHOD),
        copycats=Figure.count("Copycats", copies, METHOD),
    )


def _row(candidate: SearchHit) -> Row:
    token, original = candidate.token, candidate.original
    other = original.address if original else None
    source, depth, volume = token.source, token.liquidity_usd, token.volume_usd
    age = None if token.since is None else max(0, int(time.time()) - token.since)
    cells: Row = {
        "address": Figure.address("Token", token.address, source),
        "chain": token.chain,
        "name": Figure.name("Name", token.name, source) if token.name else None,
        "symbol": Figure.name("Symbol", token.symbol, source) if token.symbol else None,
        "age": None if age is None else Figure.duration("Age at least", age, source),
        "liquidity_usd": None if depth is None else Figure.usd("Liquidity", depth, source),
        "volume_usd": None if volume is None else Figure.usd("Day's volume", volume, source),
        "official": candidate.official,
        "copycat": original is not None,
        "shares": original.shared if original else None,
        "original": Figure.address("Other token", other, source) if other else None,
    }
    about = Subject(kind="token", chain=token.chain, address=token.address, name=token.symbol)
    return row_about(about, cells)


TOOL = Tool(
    name="token_search",
    description=(
        "Lists tokens with a name or symbol, each with its chain, age and liquidity, and marks "
        "copycats. Call it only when the user asks for a search. It checks nothing: never pick "
        "a candidate for the user, or check one that the user has not chosen."
    ),
    arguments=SearchArguments,
    run=token_search,
    example={"query": "PEPE"},
)
