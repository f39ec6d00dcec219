"""The sentences on a portfolio's largest holdings, and on what its total leaves out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tick.domain.figure import Figure, Source
from tick.domain.holding import TOO_MANY_TOKENS, PriceBasis, Worthless
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread
from tick.tools.wallet.rules.facts import Verdicts
from tick.tools.wallet.rules.portfolio import Portfolio, PricedBalance, name_of, value_of

_MAX_NAMED = 5
_WORTHLESS = {
    Worthless.LOOK_ALIKE: "Counted as nothing, for copying a real asset's name",
    Worthless.UNSELLABLE: "Counted as nothing, since this wallet cannot sell them",
    Worthless.FROZEN: "Counted as nothing, being frozen or paused",
}
_OF_THE_DAY = ("change_24h", "contribution")
_PARTS = {
    "name": "{name}",
    "chain": " on {chain}",
    "value_usd": ": {value_usd}",
    "weight": ", {weight} of the total.",
    "change_24h": " Its price moved {change_24h} in a day",
    "contribution": ", which moved the whole by {contribution}.",
    "profit_usd": " Profit or loss: {profit_usd}.",
}


def on_holding(key: str, figures: Mapping[str, Figure]) -> Sentence:
    is_flat = "change_24h" in figures and figures["change_24h"].value == "0"
    told = [part for part in _PARTS if part in figures and not (is_flat and part in _OF_THE_DAY)]
    template = "".join(_PARTS[part] for part in told).replace("{", f"{{{key}_")
    return Sentence(template=template, figures={f"{key}_{part}": figures[part] for part in told})


def on_marks(portfolio: Portfolio, source: Source) -> Iterator[Sentence]:
    def marked(mark: object) -> list[PricedBalance]:
        return [each for each in portfolio.positions if each.mark == mark]

    if untracked := [each for each in portfolio.valued if each.change is None]:
        opening = "Left out of the day's return, as no earlier price was found"
        yield _listing(opening, "untracked", "Holdings not in the return", untracked, source)
    for mark, opening in _WORTHLESS.items():
        if positions := marked(mark):
            yield _listing(
                opening, mark.name.lower(), f"{mark.capitalize()} tokens", positions, source
            )
    if positions := marked(PriceBasis.PARTLY_SOLD):
        opening = "Only the part that one sale could take is counted"
        yield _listing(opening, "partly_sellable", "Partly sellable tokens", positions, source)
    cut = marked(TOO_MANY_TOKENS)
    unpriced = [p for p in portfolio.positions if p.usd is None and p.mark != TOO_MANY_TOKENS]
    if unpriced:
        causes = Counter(each.mark for each in unpriced if isinstance(each.mark, Unread))
        ((why, count),) = causes.most_common(1)
        opening = "Left out of the total, with value unknown"
        closing = f"For {'each' if count == len(unpriced) else 'some'}, {why.cause}. {why.remedy}"
        yield _listing(opening, "unpriced", "Holdings without a price", unpriced, source, closing)
    if cut:
        yield Sentence.of(
            f"Another {{unread_tokens}} were not looked at and are left out of the total: "
            f"{TOO_MANY_TOKENS.cause}. {TOO_MANY_TOKENS.remedy}",
            unread_tokens=Figure.count("Tokens not looked at", len(cut), source),
        )
    if (estimated := value_of(marked(PriceBasis.ESTIMATED))) >= 1:
        yield Sentence.of(
            "Of the total, {estimated_usd} is estimated from prices and depth, with no sale tried.",
            estimated_usd=Figure.usd("Value that is estimated", estimated, source),
        )


def on_verdicts(verdicts: Verdicts, source: Source) -> Iterator[Sentence]:
    if flagged := [position for position, _ in verdicts.flagged]:
        opening = "Flagged by the token checks"
        yield _listing(opening, "flagged", "Flagged tokens", flagged, source)
    if unchecked := [position for position, _ in verdicts.unchecked]:
        opening = "Not checked in full for traps"
        yield _listing(opening, "unchecked", "Tokens not checked", unchecked, source)


def _listing(
    opening: str,
    key: str,
    label: str,
    positions: Sequence[PricedBalance],
    source: Source,
    closing: str = "",
) -> Sentence:
    names = {f"{key}_{n}": name_of(each) for n, each in enumerate(positions[:_MAX_NAMED], 1)}
    count = {f"{key}_count": Figure.count(label, len(positions), source)}
    listed = ", ".join(f"{{{name}}}" for name in names)
    more = f" and others, {{{key}_count}} in all" if positions[_MAX_NAMED:] else ""
    return Sentence(template=f"{opening}: {listed}{more}. {closing}".strip(), figures=names | count)
