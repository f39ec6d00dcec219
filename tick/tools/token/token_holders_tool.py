"""The `token_holders` tool: who owns a token."""

from tick.domain.check import Check
from tick.domain.sentence import Sentence
from tick.tools.declaration import AddressArguments, Tool
from tick.tools.token.report import linked_share
from tick.tools.token.rules.facts import Scope, TokenFacts
from tick.tools.token.runner import TokenToolRunner


def _headline(facts: TokenFacts, checks: list[Check]) -> Sentence:
    template, figures = checks[0].template, checks[0].figures
    if linked := linked_share(facts):
        template += " With the linked wallets found counted as one, it is {top10_linked_share}."
        figures = figures | {"top10_linked_share": linked}
    elif figures:
        template += " Links between wallets could not be traced."
    return Sentence(template=template, figures=figures)


TOOL = Tool(
    name="token_holders",
    description=(
        "A token's largest owners, with pools, burns, lockers, exchanges and the dev marked; "
        "which wallets are linked and why; and the top 10 share by owner and by linked group. It "
        "cannot clear a token. Takes a token's address."
    ),
    arguments=AddressArguments,
    run=TokenToolRunner("token_holders", Scope.HOLDER_LINKS, _headline),
    example={"address": "6p6xgHyF7AeE6TZkSmFsko444wqoP15icUSqi2jfGiPN"},
)
