"""The `token_report` tool: everything that Tick can read of a token."""

from tick.tools.declaration import AddressArguments, Tool
from tick.tools.token.rules.facts import Scope
from tick.tools.token.runner import TokenToolRunner

TOOL = Tool(
    name="token_report",
    description=(
        "The full report on a token: all of token_risk and, whatever its age, the holder map with "
        "linked groups, bundled buying, the dev's sales and other launches, and wash trading. "
        "Call it when the user asks for a deep or full look, in place of the narrower tools. "
        "Takes a token's address, or that of one of its pools or token accounts. Never a name or "
        "a ticker."
    ),
    arguments=AddressArguments,
    run=TokenToolRunner("token_report", ~Scope.VERDICT_ONLY),
    example={"address": "6p6xgHyF7AeE6TZkSmFsko444wqoP15icUSqi2jfGiPN"},
)
