"""The `bundle_check` tool: who bought a token's launch. See `rules/bundle_check.py`."""

from tick.tools.declaration import AddressArguments, Tool
from tick.tools.token.rules.facts import Scope
from tick.tools.token.runner import TokenToolRunner, single_check_headline

TOOL = Tool(
    name="bundle_check",
    description=(
        "Whether a token's launch was bundled: who bought in its opening block and first minute, "
        "which of them are linked to each other or to the dev and why, and what they still hold "
        "or have sold. Unlinked snipers are told apart. It cannot clear a token. Takes a token's "
        "address."
    ),
    arguments=AddressArguments,
    run=TokenToolRunner("bundle_check", Scope.BUNDLE, single_check_headline),
    example={"address": "6p6xgHyF7AeE6TZkSmFsko444wqoP15icUSqi2jfGiPN"},
)
