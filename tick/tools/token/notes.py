"""What the reader of a token result must be told besides its checks."""

from tick.domain.figure import USER, Figure
from tick.domain.sentence import Sentence
from tick.domain.token import AddressKind, PinnedAsset
from tick.domain.unread import STILL_READING, Unread
from tick.tools.shared.locate import TokenLocation, titles
from tick.tools.token.figures import launch_counts
from tick.tools.token.rules.facts import TokenFacts
from tick.tools.token.rules.scope import Scope


def notes_on(location: TokenLocation, facts: TokenFacts, scope: Scope) -> list[Sentence]:
    notes = []
    if location.given.kind is not AddressKind.TOKEN:
        notes.append(
            Sentence.of(
                f"{{address_given}} is a {location.given.kind}, so Tick checked its token.",
                address_given=Figure.address("Address given", location.given.address, USER),
            )
        )
    if isinstance(facts.pinned, PinnedAsset) and facts.pinned.symbol:
        notes.append(
            Sentence.of(
                "This address is the real {pinned_as}.",
                pinned_as=Figure.words("Pinned as", facts.pinned.symbol),
            )
        )
    if location.unsearched:
        notes.append(
            Sentence.of(
                "The same address may be another token on {unsearched}, which did not answer.",
                unsearched=titles("Chains that did not answer", location.unsearched),
            )
        )
    return notes + (_on_other_launches(facts) if Scope.EARLIER_LAUNCHES in scope else [])


def _on_other_launches(facts: TokenFacts) -> list[Sentence]:
    if isinstance(facts.earlier, Unread):
        if facts.earlier is STILL_READING:
            return []
        return [Sentence.of(f"The dev's other launches are unknown: {facts.earlier.cause}.")]
    counts = launch_counts(facts)
    if not (facts.earlier and counts):
        return []
    template = (
        "Other launches by this dev: {dev_launches}, of which {dev_launches_dumped} dumped and "
        "{dev_launches_faded} faded"
    )
    if counts["dev_launches_unread"].value != "0":
        template += "; the outcome of {dev_launches_unread} was not read"
    return [Sentence(template=f"{template}.", figures=counts)]
