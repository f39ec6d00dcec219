"""Whether it copies the name of another asset."""

from collections.abc import Mapping

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Subject
from tick.domain.token import PinnedAsset, Token
from tick.domain.unread import Unread
from tick.tools.shared.rules.thresholds import LEVELS, YOUNG_DAYS
from tick.tools.token.rules.impersonation import Original, Originals, Shared, claimed_issuer

IMPERSONATION = CheckKind(
    "impersonation",
    "impersonation",
    "Whether it bears another asset's name, with look-alike letters, accents, case and "
    "punctuation folded. High for the name or symbol of the chain's own coin, or of a pinned asset "
    "or an official stock token on any chain. Caution for another chain's coin, for such a name "
    "with a suffix (USDT.C, USDC2), for a stock's ticker alone, for a name that claims a stock "
    "issuer which does not list it, and for the symbol of a token that DexScreener shows to be "
    f"{YOUNG_DAYS} days older, with over ${LEVELS.namesake_usd:,} of liquidity and "
    f"{LEVELS.namesake_depth_ratio} times this one's. A likeness is only information when a "
    "curated token list has the address under that name. A source that is switched off is passed "
    "over; one that fails and could change the result makes the check unknown.",
    topic=r"impersonat\w+|copycat|counterfeit|fake|genuine|authentic|official|the real|look-?alike",
)
# Each is followed by where the original is.
_SENTENCES = {
    Shared.NAME: "It bears the name of {original_symbol} but is another token. The real one is",
    Shared.SYMBOL: "It bears the symbol of {original_symbol} but is another token. The real one is",
    Shared.COIN: "It is named after {original_symbol} but is a token. The real one is",
    Shared.FOREIGN_COIN: "It is named after {original_symbol}, and Tick knows of no bridge that "
    "backs it. The real one is",
    Shared.VARIANT: "Its name presents it as a form of {original_symbol}, but it is another "
    "token. The real one is",
    Shared.TICKER: "It shares a stock's ticker but is no official stock token. The official "
    "{original_symbol} is",
    Shared.OLDER_SYMBOL: "A much older token with far more liquidity has the same symbol, "
    "{original_symbol}. That one is",
}


def check_impersonation(
    token: Token | Unread,
    pinned: PinnedAsset | Unread | None,
    originals: Originals | Unread,
    original: Original | None,
    lists_unread: Unread | None,
    chain_titles: Mapping[str, str],
) -> Check:
    """`original` is the gravest likeness that was found among `originals`, and
    `lists_unread` says why a token list that could excuse it was not loaded."""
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
        return _likeness(original, lists_unread, chain_titles)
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


def _likeness(
    original: Original, lists_unread: Unread | None, chain_titles: Mapping[str, str]
) -> Check:
    source, is_copy = original.source, original.shared.is_copy
    label = "Real token" if is_copy else "Other token"
    symbol = Figure.name("Symbol shared", original.symbol or "", source)
    title = chain_titles[original.chain]
    if original.address is None:
        where = "the coin of {original_chain}"
        figures = {"original_chain": Figure.words("The coin's chain", title)}
    else:
        where = "{original} on {original_chain}"
        other = Subject(kind="token", chain=original.chain, address=original.address)
        figures = {
            "original": Figure.address(label, original.address, source).about(other),
            "original_chain": Figure.words(f"{label}'s chain", title),
        }
    figures = {"original_symbol": symbol, **figures}
    if listed_by := original.listed_by:
        figures["token_list"] = Figure.words("Listed by", listed_by.upstream, listed_by)
        return IMPERSONATION.found(
            Severity.INFO,
            Confidence.PROVEN,
            f"Its name is like that of {{original_symbol}}, which is {where}. This is another "
            "token, and {token_list} has it under that name. That vouches for the name alone.",
            figures,
        )
    template = f"{_SENTENCES[original.shared]} {where}."
    if lists_unread:
        doubt = "A token list may show that it has a right to the name."
        return IMPERSONATION.unknown(lists_unread, f"{template} {doubt}", figures)
    figures["original_symbol"] = symbol.flagged()
    severity = Severity.HIGH if is_copy else Severity.CAUTION
    return IMPERSONATION.found(severity, Confidence.PROVEN, template, figures)
