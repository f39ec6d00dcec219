"""The `wash_check` tool: whether a token's volume is real. See `rules/wash_check.py`."""

from tick.tools.declaration import AddressArguments, Tool
from tick.tools.token.rules.facts import Scope
from tick.tools.token.runner import TokenToolRunner, single_check_headline

TOOL = Tool(
    name="wash_check",
    description=(
        "How much of a token's volume is wash trading: wallets or linked groups that buy and sell "
        "again and again to no effect. Arbitrage is told apart. It cannot clear a token. Takes a "
        "token's address."
    ),
    arguments=AddressArguments,
    run=TokenToolRunner("wash_check", Scope.WASH, single_check_headline),
    example={"address": "6p6xgHyF7AeE6TZkSmFsko444wqoP15icUSqi2jfGiPN"},
)
