"""The verdict on a token."""

from tick.checks.concentration import check_concentration
from tick.checks.impersonation import IMPERSONATION
from tick.checks.launch import check_launch
from tick.checks.liquidity import check_liquidity
from tick.checks.powers import check_powers
from tick.checks.sell import check_sell
from tick.checks.tax import check_tax
from tick.domain.amounts import whole_units
from tick.domain.check import Check
from tick.domain.figure import USER, Figure, Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.token import AddressKind, PinnedAsset, Token
from tick.domain.unread import UNSUPPORTED
from tick.gather.locate import TokenLocation, Unlocated, locate_token, titles
from tick.gather.token_facts import TokenFacts, read_token
from tick.pasted.addresses import one_address
from tick.tools.declaration import AddressArguments, Context, Tool


async def token_risk(arguments: AddressArguments, context: Context) -> ToolResult:
    pasted = one_address(arguments.address)
    location = await locate_token(context.chains, pasted, arguments.chain, context.deadline)
    if isinstance(location, Unlocated):
        return _unlocated(pasted.address, location)
    probe = context.chains.reader(location.chain).probe(location.token)
    facts = await read_token(
        probe,
        context.deadline,
        lambda early: context.publish(_result(location, early, probe.method, complete=False)),
    )
    return _result(location, facts, probe.method, complete=True)


def _checks(facts: TokenFacts, pinned: PinnedAsset | None) -> list[Check]:
    return [
        check_sell(facts.sale),
        check_tax(facts.tax, facts.powers, pinned=bool(pinned)),
        *check_powers(facts.powers, pinned=bool(pinned)),
        check_liquidity(facts.liquidity, pinned=bool(pinned)),
        check_concentration(facts.holders, facts.liquidity, young=True, pinned=bool(pinned)),
        IMPERSONATION.unknown(UNSUPPORTED),
        *check_launch(),
    ]


def _result(
    location: TokenLocation, facts: TokenFacts, method: str, *, complete: bool
) -> ToolResult:
    token = facts.token if isinstance(facts.token, Token) else None
    pinned = location.chain.pinned_asset(location.token)
    checks = _checks(facts, pinned)
    symbol = (token and token.symbol) or (pinned and pinned.symbol) or None
    return ToolResult.build(
        TOOL.name,
        Subject(kind="token", chain=location.chain.name, address=location.token, name=symbol),
        checks=checks,
        core=[check.id for check in checks],
        notes=_notes(location, pinned),
        figures=_metadata(token) if token else {},
        method=method,
        complete=complete,
    )


def _unlocated(address: str, search: Unlocated) -> ToolResult:
    checks = _checks(TokenFacts.nothing(search.unread), None)
    chain = search.unsearched[0].name if len(search.unsearched) == 1 else None
    return ToolResult.build(
        TOOL.name,
        Subject(kind="token", chain=chain, address=address),
        checks=checks,
        core=[check.id for check in checks],
        headline=Sentence.of(
            f"Nothing could be checked on {{unsearched}}: {search.unread.cause}. "
            + search.unread.remedy,
            unsearched=titles("Chains that did not answer", search.unsearched),
        ),
        method="The address could not be looked up, so nothing was read.",
    )


def _metadata(token: Token) -> dict[str, Figure]:
    figures = {}
    if token.name:
        figures["name"] = Figure.name("Name", token.name, token.source)
    if token.symbol:
        figures["symbol"] = Figure.name("Symbol", token.symbol, token.source)
    if token.decimals is not None:
        if token.supply is not None:
            supply = whole_units(token.supply, token.decimals)
            figures["supply"] = Figure.amount("Supply", supply, token.source)
        figures["decimals"] = Figure.count("Decimals", token.decimals, token.source)
    return figures


def _notes(location: TokenLocation, pinned: PinnedAsset | None) -> list[Sentence]:
    notes = []
    if location.given.kind is not AddressKind.TOKEN:
        notes.append(
            Sentence.of(
                f"{{address_given}} is a {location.given.kind}, so Tick checked its token.",
                address_given=Figure.address("Address given", location.given.address, USER),
            )
        )
    if pinned and pinned.symbol:
        notes.append(
            Sentence.of(
                "This address is the real {pinned_as}.",
                pinned_as=Figure.words("Pinned as", pinned.symbol),
            )
        )
    if location.unsearched:
        notes.append(
            Sentence.of(
                "The same address may be another token on {unsearched}, which did not answer.",
                unsearched=titles("Chains that did not answer", location.unsearched),
            )
        )
    return notes


TOOL = Tool(
    name="token_risk",
    description=(
        "Checks whether a token is dangerous: whether it can be sold, its taxes, who can mint, "
        "seize, freeze or upgrade it, its liquidity and its largest holders. Takes a token's "
        "address, or that of one of its pools or token accounts. Never a name or a ticker."
    ),
    arguments=AddressArguments,
    run=token_risk,
    example={"address": "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"},
    deadline_seconds=8,
)
