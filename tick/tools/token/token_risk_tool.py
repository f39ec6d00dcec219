"""The `token_risk` tool: the verdict on a token."""

from tick.tools.declaration import AddressArguments, Tool
from tick.tools.token.rules.facts import Scope
from tick.tools.token.runner import TokenToolRunner

TOOL = Tool(
    name="token_risk",
    description=(
        "Checks whether a token is dangerous: whether it can be sold, its taxes, who can mint, "
        "seize, freeze or upgrade it, its liquidity, its largest holders, whether it copies a "
        "name and, for a young token, bundled buying and the dev's sales. Takes a token's "
        "address, or that of one of its pools or token accounts. Never a name or a ticker."
    ),
    arguments=AddressArguments,
    run=TokenToolRunner("token_risk", Scope.SAFETY | Scope.BUNDLE | Scope.DEV | Scope.VERDICT_ONLY),
    example={"address": "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"},
    deadline_seconds=8,
)
