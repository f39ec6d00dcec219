"""How deep the pools are, and who can withdraw them."""

from tick.domain.check import CheckKind

LIQUIDITY = CheckKind(
    "liquidity",
    "liquidity",
    "How deep the pools are, and who can withdraw them.",
    topic=r"liquidity|(il)?liquid|LP|(un)?locked|pool (is|was|has)|(deep|thin|shallow) pools?",
)
