"""Which of very many tokens bear a real asset's name."""

from decimal import Decimal

from tick.analysis.levels import Levels
from tick.analysis.likeness import Original, Originals, original_of
from tick.analysis.names import folded
from tick.domain.token import Token


class Copies:
    def __init__(self, originals: Originals, levels: Levels) -> None:
        self._originals, self._levels = originals, levels
        assets = [*(asset for _, asset in originals.pinned), *(s.pinned for s in originals.stocks)]
        self._names = {folded(text) for a in assets for text in (a.name, a.symbol) if text}

    def original(self, token: Token) -> Original | None:
        """Most tokens share no name, and are spared the comparison with every asset."""
        if self._names.isdisjoint(folded(text) for text in (token.name, token.symbol) if text):
            return None
        found = original_of(token, None, Decimal(0), self._originals, self._levels)
        return found if found and found.shared.is_copy else None
