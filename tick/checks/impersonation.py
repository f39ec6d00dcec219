"""Whether it copies the name of another asset."""

from collections.abc import Mapping

from tick.analysis.likeness import Original, Originals, Shared, claimed_issuer
from tick.checks.thresholds import LEVELS, YOUNG_DAYS
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Subject
from tick.domain.token import PinnedAsset, Token
from tick.domain.unread import Unread

IMPERSONATION = CheckKind(
    "impersonation",
    "impersonation",
    "Whether it bears another asset's name, with look-alike letters, accents, case and "
    "punctuation folded. High for the name or symbol of a pinned asset or an official stock token "
    "at another address, on any chain. Caution for a stock's ticker alone, for a name that claims "
    "a stock issuer which does not list it, and for the symbol of a token that DexScreener shows "
    f"to be {YOUNG_DAYS} days older, with over ${LEVELS.namesake_usd:,} of liquidity and "
    f"{LEVELS.namesake_depth_ratio} times this one's. A source that is switched off is named and "
    "passed over; one that fails makes the check unknown.",
    topic=r"impersonat\w+|copycat|counterfeit|fake|genuine|authentic|official|the real|look-?alike",
)
_WHERE = "{original} on {original_chain}"
_SENTENCES = {
    Shared.NAME: f"It bears the name of {{original_symbol}} but is another token. The real one is "
    f"{_WHERE}.",
    Shared.SYMBOL: "It bears the symbol of {original_symbol} but is another token. The real one "
    f"is {_WHERE}.",
    Shared.TICKER: "It shares a stock's ticker but is no official stock token. The official "
    f"{{original_symbol}} is {_WHERE}.",
    Shared.OLDER_SYMBOL: "A much older token with far more liquidity has the same symbol, "
    f"{{original_symbol}}. That one is {_WHERE}.",
}


def check_impersonation(
    token: Token | Unread,
    pinned: PinnedAsset | Unread | None,
    originals: Originals | Unread,
    original: Original | None,
    chain_titles: Mapping[str, str],
) -> Check:
    """`original` is the gravest likeness that was found among `originals`."""
    if isinstance(pinned, PinnedAsset):
        return IMPERSONATION.clear("This address is on Tick's or the issuer's list of real assets.")
    if isinstance(token, Unread):
        return IMPERSONATION.unknown(token)
    # The original itself may be this very token, on a list that could not be read.
    if isinstance(pinned, Unread):
        return IMPERSONATION.unknown(pinned)
    if isinstance(originals, Unread):
        return IMPERSONATION.unknown(originals)
    if original:
        return _likeness(original, chain_titles)
    if issuer := claimed_issuer(token.name):
        return IMPERSONATION.found(
            Severity.CAUTION,
            Confidence.POSSIBLE,
            f"Its name claims {issuer} as its issuer, and Tick found no list that has it.",
        )
    if originals.unread:
        return IMPERSONATION.unknown(originals.unread, "It copies no pinned asset's name.")
    template = "Its name and symbol copy none of the assets that Tick compared."
    if originals.switched_off:
        off = Figure.words("Sources switched off", ", ".join(originals.switched_off))
        template += " Switched off, and so not compared: {sources_off}."
        return IMPERSONATION.clear(template, {"sources_off": off})
    return IMPERSONATION.clear(template)


def _likeness(original: Original, chain_titles: Mapping[str, str]) -> Check:
    source, is_copy = original.source, original.shared.is_copy
    other = Subject(kind="token", chain=original.chain, address=original.address)
    label = "Real token" if is_copy else "Other token"
    figures = {
        "original_symbol": Figure.name("Symbol shared", original.symbol or "", source).flagged(),
        "original": Figure.address(label, original.address, source).about(other),
        "original_chain": Figure.words(f"{label}'s chain", chain_titles[original.chain]),
    }
    severity = Severity.HIGH if is_copy else Severity.CAUTION
    return IMPERSONATION.found(severity, Confidence.PROVEN, _SENTENCES[original.shared], figures)
