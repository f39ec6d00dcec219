"""Whether an agent's reviewers are its own. Feedback costs only gas, and needs no purchase."""

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.unread import Unread
from tick.tools.x402.rules.reviewers import Reviewers

FEEDBACK = CheckKind(
    id="feedback",
    title="feedback",
    about="Which of an ERC-8004 agent's reviewers are linked to its owner, wallet or registrant: "
    "first funded by one within two hops, first funded by the same private wallet, or sent "
    "stablecoins by one. Their ratings are left out, and reviewers with one private funder count "
    "once. Caution when that removes most reviewers, information when it removes any. It does "
    "not change the stamp.",
    topic=r"(linked|fake|independent|genuine) (reviews?|reviewers?|feedback)",
)


def check_feedback(reviewers: Reviewers | Unread, source: Source) -> Check:
    if isinstance(reviewers, Unread):
        return FEEDBACK.unknown(reviewers)
    count, unread = len(reviewers.all), reviewers.unread
    if not count:
        return (
            FEEDBACK.unknown(unread) if unread else FEEDBACK.not_applicable("It has no feedback.")
        )
    voices = len(set(reviewers.voice.values()))
    is_mostly_linked = 2 * voices < count
    linked = Figure.count("Linked reviewers", len(reviewers.ties), source)
    figures = {
        "reviewers": Figure.count("Reviewers read", count, source),
        "linked_reviewers": linked.flagged(2 * len(reviewers.ties) > count),
        "counted_reviewers": Figure.count("Reviewers counted", voices, source),
    }
    said = "Reviewers read: {reviewers}, of whom {linked_reviewers} proved linked to the agent."
    if voices < len(reviewers.voice):
        said += " Some of the rest share a funder, so they count as {counted_reviewers}."
    if unread and not is_mostly_linked:
        return FEEDBACK.unknown(unread, said, figures)
    if unread:
        said += f" More may be linked: {unread.cause}."
    if voices == count:
        return FEEDBACK.clear(said, figures)
    severity = Severity.CAUTION if is_mostly_linked else Severity.INFO
    return FEEDBACK.found(severity, Confidence.PROVEN, said, figures)
