"""The tokens that a name could mean."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import METHOD
from tick.domain.token import ListedTokens, Listing
from tick.tools.token.rules.impersonation import Original, Originals, original_of
from tick.tools.token.rules.names import folded


@dataclass(frozen=True)
class Candidate:
    token: Listing
    official: bool
    """An issuer's asset, by its address."""
    original: Original | None


def candidates_for(query: str, originals: Originals, listed: ListedTokens) -> list[Candidate]:
    """Issuers' assets first, then the deepest."""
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
        found.append(Candidate(token, key in official, None if is_excused else like))
    return sorted(found, key=lambda each: (not each.official, -(each.token.liquidity_usd or 0)))
