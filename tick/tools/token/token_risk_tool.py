"""The `token_risk` tool: the verdict on a token."""

from pydantic import Field

from tick.domain.result import ToolResult
from tick.domain.typed_number import MAX_LENGTH
from tick.tools.declaration import AddressArguments, Context, Tool
from tick.tools.token.rules.facts import Scope
from tick.tools.token.runner import TokenToolRunner
from tick.tools.token.trade_size import TradeSize

_RUNNER = TokenToolRunner(
    "token_risk", Scope.SAFETY | Scope.BUNDLE | Scope.DEV | Scope.VERDICT_ONLY
)


class TokenRiskArguments(AddressArguments):
    size_usd: str | None = Field(
        default=None,
        max_length=MAX_LENGTH,
        description='An intended trade to try as well: "5000" in dollars, "2 SOL" or "3m tokens".',
    )


async def token_risk(arguments: TokenRiskArguments, context: Context) -> ToolResult:
    size = None if arguments.size_usd is None else TradeSize.parse(arguments.size_usd)
    return await _RUNNER(arguments, context, size)


TOOL = Tool(
    name="token_risk",
    description=(
        "Checks whether a token is dangerous: whether it can be sold, its taxes, who can mint, "
        "seize, freeze or upgrade it, its liquidity, its largest holders, whether it copies a "
        "name and, for a young token, bundled buying and the dev's sales. Takes a token's "
        "address, or that of one of its pools or token accounts. Never a name or a ticker."
    ),
    arguments=TokenRiskArguments,
    run=token_risk,
    example={"address": "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"},
    deadline_seconds=8,
)
