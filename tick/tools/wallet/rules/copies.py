"""Which of very many tokens bear a real asset's name."""

from decimal import Decimal

from tick.domain.quote import NATIVE
from tick.domain.token import NONE_LISTED, ListedTokens, PinnedAsset, Token
from tick.tools.token.rules.impersonation_check import (
    Original,
    Originals,
    original_of,
    protected_names,
)
from tick.tools.token.rules.names import folded


class Copies:
    def __init__(self, originals: Originals) -> None:
        self._originals = originals
        assets = [*(asset for _, asset in originals.pinned), *(s.pinned for s in originals.stocks)]
        assets += [PinnedAsset(NATIVE, symbol) for _, symbol in originals.coins]
        names = (text for a in assets for text in (a.symbol, *protected_names(a.symbol, a.name)))
        self._names = {folded(text) for text in names if text}

    def original(self, token: Token, listed: ListedTokens = NONE_LISTED) -> Original | None:
        """Return the asset whose exact name the token bears, unless a token list excuses it."""
        # Most tokens share no name, and are spared the comparison with every asset.
        if self._names.isdisjoint(folded(text) for text in (token.name, token.symbol) if text):
            return None
        found = original_of(token, None, Decimal(0), self._originals, listed)
        return found if found and found.shared.is_copy and not found.listed_by else None
