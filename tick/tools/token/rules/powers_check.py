"""The `mint`, `seize`, `restrict` and `upgrade` checks, which share one rule."""

from dataclasses import dataclass

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.power import Condition, ControllerKind, Power, PowerKind, Powers
from tick.domain.unread import Unread
from tick.tools.shared.rules.declaration import Rule
from tick.tools.token.rules.facts import FULL_CHECK_TOOLS, TokenFacts

_ABOUT = (
    "High when proven and held by a plain wallet or open to anyone; caution when only possible, "
    "held by a contract, multisig or program, or unable to take, trap or dilute anyone's tokens; "
    "information for an issuer's pinned asset. On EVM chains a function is judged by what its "
    "code does, through proxies. It is proven when a simulation as its controller shows the "
    "effect, and ruled out when nobody can ever reach it; a renounced owner alone clears nothing."
)
MINT = CheckKind(
    "mint",
    "mint power",
    f"Whether anyone can create more tokens, other than against a payment that can be taken "
    f"back, as in a wrapped coin or a vault. {_ABOUT}",
    topic=r"mint(able|ing|ed|s)|mint (authority|power|function|more|new|is|was|has)"
    r"|(can|cannot|to|t) mint"
    r"|(fixed|capped) supply|supply (is|was|cannot|can)"
    r"|(print|create|issue)\w* (more|new)",
)
SEIZE = CheckKind(
    "seize",
    "seize power",
    f"Whether anyone can take or burn a holder's or the pool's tokens without an allowance or "
    f"a signature. {_ABOUT}",
    topic=r"seiz\w+|confiscat\w+|claw\w* ?back|permanent delegate"
    r"|(take|burn|steal) (your|\w+'s?) tokens",
)
RESTRICT = CheckKind(
    "restrict",
    "freeze or block power",
    "Whether anyone can freeze, blacklist, pause or limit holders, or run code on each "
    "transfer. That includes doing so through another contract, and a pause, a size limit or a "
    f"cooldown that is in force. Trading that can only be opened is no power. A fee wallet that "
    f"can stop sales only by refusing its payment is a caution. {_ABOUT}",
    topic=r"freez\w+|frozen?|(black|block|white)-?list\w*|paus\w+|transfer hook|restrict\w*",
)
UPGRADE = CheckKind(
    "upgrade",
    "upgrade power",
    f"Whether anyone can replace or destroy the token's code or rules. Code that cannot be "
    f"followed to the end is never clear. {_ABOUT}",
    topic=r"upgrad\w+|proxy|immutable|renounc\w+|ownerless|no owner|back ?doors?",
)
_NOBODY = {
    PowerKind.MINT: (MINT, "Nobody can create more tokens."),
    PowerKind.SEIZE: (SEIZE, "Nobody can take or burn a holder's tokens."),
    PowerKind.RESTRICT: (RESTRICT, "Nobody can freeze, block or pause holders."),
    PowerKind.UPGRADE: (UPGRADE, "Nobody can replace this token's code."),
}
_MOST_SHOWN = 3


@dataclass(frozen=True)
class _Finding:
    severity: Severity
    confidence: Confidence
    template: str
    figures: dict[str, Figure]


def check_powers(powers: Powers | Unread, *, pinned: bool) -> list[Check]:
    return [_check(kind, powers, pinned) for kind in _NOBODY]


def describe_power(
    power: Power, key: str, label: str, powers: Powers
) -> tuple[str, dict[str, Figure]]:
    """Return a sentence on who can do what, with the controller's address as the figure `key`."""
    verb = "can" if power.confidence is Confidence.PROVEN else "may be able to"
    who = power.controller.kind.capitalize()
    if power.controller.address is None:
        return f"{who} {verb} {power.action}.", {}
    figure = Figure.address(label, power.controller.address, powers.source)
    return f"{who} ({{{key}}}) {verb} {power.action}.", {key: figure}


def _check(kind: PowerKind, powers: Powers | Unread, pinned: bool) -> Check:
    check, nobody = _NOBODY[kind]
    if isinstance(powers, Unread):
        return check.unknown(powers)
    findings = [_in_force(condition) for condition in powers.conditions if condition.kind is kind]
    # An issuer's powers are usual. A block on all holders that is in force is not.
    usual = pinned and all(finding.severity is not Severity.HIGH for finding in findings)
    held = sorted((power for power in powers.found if power.kind is kind), key=_worst_first)
    for number, power in enumerate(held[:_MOST_SHOWN]):
        key = f"{kind}_controller" + (f"_{number + 1}" if number else "")
        template, figures = describe_power(power, key, f"{check.title.capitalize()} holder", powers)
        findings.append(_Finding(_severity(power), power.confidence, template, figures))
    findings.sort(key=lambda finding: -finding.severity.rank)
    template = " ".join(finding.template for finding in findings)
    figures = {
        key: figure.flagged(not usual and finding.severity is not Severity.INFO)
        for finding in findings
        for key, figure in finding.figures.items()
    }
    if all(finding.severity is Severity.INFO for finding in findings):
        if kind in powers.unread:
            return check.unknown(powers.unread[kind], template, figures)
        if not findings:
            return check.clear(nobody)
        template = f"{nobody} {template}"
    elif usual:
        template += " That is usual for an issuer's own asset."
    severity = Severity.INFO if usual else findings[0].severity
    return check.found(severity, findings[0].confidence, template, figures)


def _severity(power: Power) -> Severity:
    unchecked = power.controller.kind in (ControllerKind.WALLET, ControllerKind.ANYONE)
    is_high = unchecked and power.confidence is Confidence.PROVEN and not power.limited
    return Severity.HIGH if is_high else Severity.CAUTION


def _worst_first(power: Power) -> tuple[int, bool, bool]:
    return -_severity(power).rank, power.limited, power.confidence is not Confidence.PROVEN


def _in_force(condition: Condition) -> _Finding:
    lesser = Severity.INFO if condition.harmless else Severity.CAUTION
    severity = Severity.HIGH if condition.blocks_holders else lesser
    return _Finding(severity, condition.confidence, condition.statement, dict(condition.figures))


def _rule(kind: PowerKind, order: int) -> Rule[TokenFacts]:
    return Rule(
        _NOBODY[kind][0],
        run=lambda facts: _check(kind, facts.powers, facts.is_pinned),
        tools=FULL_CHECK_TOOLS,
        order=order,
    )


MINT_RULE = _rule(PowerKind.MINT, order=30)
SEIZE_RULE = _rule(PowerKind.SEIZE, order=40)
RESTRICT_RULE = _rule(PowerKind.RESTRICT, order=50)
UPGRADE_RULE = _rule(PowerKind.UPGRADE, order=60)
