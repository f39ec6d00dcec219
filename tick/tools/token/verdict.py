"""Which checks a scope runs, and which of them are core."""

from collections.abc import Mapping
from decimal import Decimal

from tick.domain.check import Check, Severity
from tick.domain.figure import Figure
from tick.domain.liquidity import Liquidity
from tick.domain.token import PinnedAsset, Token
from tick.domain.unread import Unread
from tick.tools.check_registry import check_kinds
from tick.tools.launch.rules.bundle_check import BUNDLE, check_bundle
from tick.tools.launch.rules.dev_check import DEV, check_dev
from tick.tools.launch.rules.wash_check import WASH, check_wash
from tick.tools.token.rules.concentration_check import check_concentration
from tick.tools.token.rules.facts import TokenFacts
from tick.tools.token.rules.impersonation import Original, Originals, original_of
from tick.tools.token.rules.impersonation_check import check_impersonation
from tick.tools.token.rules.liquidity_check import check_liquidity
from tick.tools.token.rules.powers_check import check_powers
from tick.tools.token.rules.scope import Scope
from tick.tools.token.rules.sell_check import check_sell
from tick.tools.token.rules.tax_check import check_tax

_SKIPPED = "{} is not part of this verdict for {}; the full report reads it."


def checks_for(scope: Scope, facts: TokenFacts, chain_titles: Mapping[str, str]) -> list[Check]:
    checks = _checks(scope, facts, pinned=isinstance(facts.pinned, PinnedAsset))
    if isinstance(facts.pinned, Unread):
        as_issuers = _checks(scope, facts, pinned=True)
        checks = [_withheld(*pair, facts.pinned) for pair in zip(checks, as_issuers, strict=True)]
    if Scope.TRAPS in scope:
        original = _original(facts)
        named = check_impersonation(
            facts.token, facts.pinned, facts.originals, original, facts.listed.unread, chain_titles
        )
        # That it is not the token the reader has in mind comes before all that is wrong with it.
        checks.insert(0 if named.severity is Severity.HIGH else len(checks), named)
    return checks


def core_of(scope: Scope, facts: TokenFacts, checks: list[Check]) -> list[str]:
    optional = {WASH.id, BUNDLE.id, DEV.id} if facts.is_old else {WASH.id}
    return [check.id for check in checks if Scope.TRAPS in scope and check.id not in optional]


def _checks(scope: Scope, facts: TokenFacts, *, pinned: bool) -> list[Check]:
    checks = []
    if Scope.TRAPS in scope:
        checks += [
            check_sell(facts.sale),
            check_tax(facts.tax, facts.powers, pinned=pinned),
            *check_powers(facts.powers, pinned=pinned),
            check_liquidity(facts.liquidity, pinned=pinned),
        ]
    if scope & (Scope.TRAPS | Scope.HOLDER_LINKS):
        young = not facts.is_old
        checks += [check_concentration(facts.holders, facts.liquidity, young=young, pinned=pinned)]
    if Scope.VERDICT_ONLY in scope and facts.is_old and isinstance(facts.insiders, Unread):
        whom = "an issuer's asset" if pinned else "a token this old"
        skipped = [(kind, _SKIPPED.format(kind.title.capitalize(), whom)) for kind in (BUNDLE, DEV)]
        return checks + [kind.not_applicable(template) for kind, template in skipped]
    past = _checks_on_past(scope, facts)
    return checks + [_as_usual(check) if pinned else check for check in past]


def _checks_on_past(scope: Scope, facts: TokenFacts) -> list[Check]:
    checks, found = [], facts.insiders
    if Scope.BUNDLE in scope:
        checks.append(check_bundle(found if isinstance(found, Unread) else found.bundles))
    if Scope.DEV in scope:
        pooled = facts.ownership.pooled
        checks.append(check_dev(found if isinstance(found, Unread) else found.dev, pooled))
    if Scope.WASH in scope:
        checks.append(check_wash(found if isinstance(found, Unread) else found.wash))
    return checks


def _as_usual(check: Check) -> Check:
    """An issuer holds a treasury and sells from it, and market makers churn its asset."""
    if not check.is_warning:
        return check
    template = f"{check.template} That is usual for an issuer's own asset."
    update = {"severity": Severity.INFO, "template": template, "figures": _unflagged(check)}
    return check.model_copy(update=update)


def _withheld(check: Check, as_issuers: Check, doubt: Unread) -> Check:
    """A finding that would fall away if the token is the official one."""
    if not check.is_warning or as_issuers.severity is check.severity:
        return check
    if as_issuers.is_warning:
        return as_issuers
    known = f"{check.template} That is usual only if it is the official stock token."
    return check_kinds()[check.id].unknown(doubt, known, _unflagged(check))


def _unflagged(check: Check) -> dict[str, Figure]:
    return {key: figure.flagged(False) for key, figure in check.figures.items()}


def _original(facts: TokenFacts) -> Original | None:
    token, originals = facts.token, facts.originals
    if not (isinstance(token, Token) and isinstance(originals, Originals)):
        return None
    pools = facts.liquidity.pools if isinstance(facts.liquidity, Liquidity) else ()
    depth = sum((pool.usd for pool in pools if pool.usd), Decimal(0))
    usd = max(depth, facts.listing.liquidity_usd or depth) if facts.listing else depth
    since = facts.age.since if facts.age else None
    return original_of(token, since, usd, originals, facts.listed)
