"""The tokens whose launch is not held against them: old ones, and issuers' own assets."""

from tick.domain.check import Check, CheckKind, Severity
from tick.domain.unread import Unread
from tick.tools.token.rules.facts import TokenFacts


def is_young(facts: TokenFacts) -> bool:
    """Return whether the launch checks are core. A token of unknown age counts as young."""
    return not facts.is_old


def launch_unread(kind: CheckKind, facts: TokenFacts, unread: Unread) -> Check:
    """Return the check's outcome for a launch that was not read, whether by choice or not."""
    if not (facts.verdict_only and facts.is_old):
        return kind.unknown(unread)
    whom = "an issuer's asset" if facts.is_pinned else "a token this old"
    return kind.not_applicable(
        f"{kind.title.capitalize()} is not part of this verdict for {whom}; "
        "the full report reads it."
    )


def excuse_issuer(check: Check, facts: TokenFacts) -> Check:
    """Lower a warning on an issuer's asset to information.

    An issuer holds a treasury and sells from it, and market makers churn its asset."""
    if not (facts.is_pinned and check.is_warning):
        return check
    template = f"{check.template} That is usual for an issuer's own asset."
    figures = {key: figure.flagged(False) for key, figure in check.figures.items()}
    update = {"severity": Severity.INFO, "template": template, "figures": figures}
    return check.model_copy(update=update)
