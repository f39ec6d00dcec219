"""Whether linked wallets bought the launch."""

from decimal import Decimal

from tick.domain.amounts import share
from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.unread import Unread
from tick.tools.launch.rules.bundle import Bundles, Position
from tick.tools.shared.rules import thresholds
from tick.tools.shared.rules.definitions import (
    AIRDROP_SHARE,
    ALIKE_PERCENT,
    ALIKE_SECONDS,
    ALIKE_WALLETS,
    DUST_SHARE,
    MATERIAL,
    OPENING_SECONDS,
    OPENING_SHARE,
    SPLIT_WALLETS,
)

BUNDLE = CheckKind(
    "bundle",
    "bundled buying",
    "What linked early buyers hold or have sold, as a share of the supply. Early means within "
    f"{OPENING_SECONDS} seconds of the first {OPENING_SHARE}% being bought. Wallets are linked by "
    "a shared funder within two hops, a direct transfer, one transaction or later consolidation; "
    f"one that spreads its buy over {SPLIT_WALLETS} or more wallets counts too. Exchanges, hubs, "
    f"dust (up to {DUST_SHARE}% of the supply), mass airdrops (under {AIRDROP_SHARE}% each) and "
    f"gifts under {MATERIAL}% of a holding make no link, and timing alone is only sniping. "
    f"Caution over {thresholds.BUNDLE.caution}%, high over {thresholds.BUNDLE.high}%. Fresh "
    "wallets whose money came through chains of other fresh wallets are a possible bundle, and at "
    f"most a caution. It is information if {ALIKE_WALLETS} or more only got amounts within "
    f"{ALIKE_PERCENT}% and {ALIKE_SECONDS // 60} minutes of each other, as strangers can. Unknown "
    "where buyers who were not traced could change that. Core for a token under "
    f"{thresholds.YOUNG_DAYS} days old or of unknown age.",
    topic=r"bundl\w+|snip(er|ers|ed|ing)|insiders?|fair(ly)? launch\w*"
    r"|(linked|early) (wallet|buyer)s",
)
_SUSPECT = (
    "Counting fresh wallets that were funded through chains of other fresh wallets, early buyers "
    "who may act together ({bundle_possible_wallets}) took {bundle_possible_share} of the supply. "
    "That pattern is no proof of a link."
)
_ALIKE = (
    "With fresh wallets that got like sums within minutes of each other, early buyers who look "
    "alike ({alike_wallets}) took {alike_share} of the supply. They may be one buyer or strangers."
)


def check_bundle(bundles: Bundles | Unread) -> Check:
    if isinstance(bundles, Unread):
        return BUNDLE.unknown(bundles)
    severity = thresholds.BUNDLE.severity(_share(bundles, bundles.position.total))
    most = 100 if bundles.at_most is None else _share(bundles, bundles.at_most)
    unread = bundles.unread if most > thresholds.BUNDLE.caution else None
    if unread and not bundles.opening.buys:
        return BUNDLE.unknown(unread)
    figures, sentences = _figures(bundles, bad=severity is not None), _sentences(bundles)
    if is_suspect := _is_worse(bundles, bundles.suspected_position, bundles.position):
        figures |= _suspect_figures(bundles)
        sentences = [*sentences, _SUSPECT] if severity else [_SUSPECT]
    if is_alike := _is_worse(bundles, bundles.alike_position, bundles.suspected_position):
        figures |= _alike_figures(bundles)
        sentences.append(_ALIKE)
    template = " ".join(sentences)
    if severity:
        return BUNDLE.found(severity, Confidence.PROVEN, template, figures)
    if is_suspect:
        return BUNDLE.found(Severity.CAUTION, Confidence.POSSIBLE, template, figures)
    if unread:
        return BUNDLE.unknown(unread, template, figures)
    if is_alike:
        return BUNDLE.found(Severity.INFO, Confidence.POSSIBLE, template, figures)
    return BUNDLE.clear(template, figures)


def _is_worse(bundles: Bundles, wider: Position, narrower: Position) -> bool:
    worse, base = (
        thresholds.BUNDLE.severity(_share(bundles, position.total))
        for position in (wider, narrower)
    )
    return worse is not None and worse is not base


def _suspect_figures(bundles: Bundles) -> dict[str, Figure]:
    took, source = _share(bundles, bundles.suspected_position.total), bundles.source
    wallets = len(bundles.suspected)
    return {
        "bundle_possible_share": Figure.percent("Possible bundle share", took, source).flagged(),
        "bundle_possible_wallets": Figure.count("Possibly bundled buyers", wallets, source),
    }


def _alike_figures(bundles: Bundles) -> dict[str, Figure]:
    took, source = _share(bundles, bundles.alike_position.total), bundles.source
    return {
        "alike_share": Figure.percent("Share of buyers funded alike", took, source),
        "alike_wallets": Figure.count("Early buyers funded alike", len(bundles.alike), source),
    }


def _sentences(bundles: Bundles) -> list[str]:
    if not bundles.opening.buys:
        return ["Nobody but the dev has bought it yet."]
    if not bundles.bundled:
        together = "Early buyers ({early_buyers}) hold or have sold {early_share} of the supply"
        if not bundles.unread:
            return [f"{together}, with no link found between them."]
        small = _share(bundles, bundles.early_position.total) <= thresholds.BUNDLE.caution
        if small and bundles.opening.is_read:
            return [f"{together}, too little to be a bundle."]
        return [f"{together}, with no link found in what was read."]
    sentences = [
        "Linked early buyers ({bundle_wallets}) took {bundle_share} of the supply: they hold "
        "{bundle_held} and have sold {bundle_sold}."
    ]
    if bundles.dev_linked == bundles.bundled:
        sentences.append("They are linked to the dev.")
    elif bundles.dev_linked:
        sentences.append("Of those wallets, the dev is linked to {bundle_dev_wallets}.")
    if bundles.unread and (bundles.at_most is None or bundles.at_most > bundles.position.total):
        sentences.append("Not every early buyer could be traced, so there may be more.")
    return sentences


def _figures(bundles: Bundles, *, bad: bool) -> dict[str, Figure]:
    source, opening, position = bundles.source, bundles.opening, bundles.position
    first_block = opening.first_block_buyers
    snipers = first_block - bundles.bundled
    label = "Bundle share" if bundles.at_most == position.total else "Bundle share seen"
    shares = {
        "bundle_share": (label, position.total),
        "bundle_held": ("Held by linked early buyers", position.held),
        "bundle_sold": ("Sold by linked early buyers", position.sold),
        "early_share": ("Held or sold by early buyers", bundles.early_position.total),
        "early_bought": ("Bought in the opening", opening.bought.total()),
        "early_held": ("Held by early buyers", bundles.early_position.held),
        "early_sold": ("Sold by early buyers", bundles.early_position.sold),
        "sniper_bought": ("Bought by unlinked snipers", sum(opening.bought[s] for s in snipers)),
    }
    counts = {
        "bundle_wallets": ("Linked early buyers", bundles.bundled),
        "bundle_dev_wallets": ("Early buyers linked to the dev", bundles.dev_linked),
        "early_buyers": ("Early buyers", opening.bought),
        "opening_block_buyers": ("Buyers in the opening block", first_block),
        "snipers": ("Unlinked snipers", snipers),
    }
    figures = {
        key: Figure.percent(name, _share(bundles, amount), source)
        for key, (name, amount) in shares.items()
    } | {key: Figure.count(name, len(wallets), source) for key, (name, wallets) in counts.items()}
    return figures | {"bundle_share": figures["bundle_share"].flagged(bad)}


def _share(bundles: Bundles, amount: int) -> Decimal:
    return share(amount, bundles.supply)
