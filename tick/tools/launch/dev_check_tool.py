"""The `dev_check` tool: what a token's deployer has done. See `rules/dev_check.py`."""

from tick.tools.declaration import AddressArguments, Tool
from tick.tools.token.rules.facts import Scope
from tick.tools.token.runner import TokenToolRunner, single_check_headline

TOOL = Tool(
    name="dev_check",
    description=(
        "Who deployed a token, what the dev received, holds, sold, added as liquidity or sent to "
        "other wallets and sold there, and how its other launches ended: launched, faded or "
        "dumped. It cannot clear a token. Takes a token's address."
    ),
    arguments=AddressArguments,
    run=TokenToolRunner("dev_check", Scope.DEV | Scope.EARLIER_LAUNCHES, single_check_headline),
    example={"address": "6p6xgHyF7AeE6TZkSmFsko444wqoP15icUSqi2jfGiPN"},
)
