"""What a result says of the powers over an EVM token."""

from tests.support.environment import check_of
from tests.support.evm import token_risk

HIGH, CAUTION, POSSIBLE = ("high", "proven"), ("caution", "proven"), ("caution", "possible")


def findings(result):
    """Every check on powers that is not clear. The tax counts where someone can raise it."""
    checks = [check_of(result, name) for name in ("mint", "seize", "restrict", "upgrade")]
    found = {c.id: (c.severity, c.confidence) for c in checks if c.status != "clear"}
    tax = check_of(result, "tax")
    return found | ({"tax": (tax.severity, tax.confidence)} if "raise" in tax.summary else {})


async def powers_of(token, http=None):
    return findings(await token_risk(token, http))


def holder_of(result, kind):
    return result.figures[f"{kind}_controller"].value.lower()
