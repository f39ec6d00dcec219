"""Runs every finder, to list the powers that the code gives and the state does not rule out."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from tick.chains.evm.powers.bytecode.cpu_budget import TooComplexError, cpu_budget
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.finders.balance_scalings import BalanceScalings
from tick.chains.evm.powers.finders.external_code import ExternalCode
from tick.chains.evm.powers.finders.indirect_restrictions import IndirectRestrictions
from tick.chains.evm.powers.finders.mints import Mints
from tick.chains.evm.powers.finders.required_calls import RequiredCalls
from tick.chains.evm.powers.finders.restrictions import Restrictions
from tick.chains.evm.powers.finders.seizures import Seizures
from tick.chains.evm.powers.finders.taxes import TaxAnalysis
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.loading import ContractLoader
from tick.chains.evm.powers.revert_conditions import RevertConditions
from tick.chains.evm.powers.token_model import TokenModel
from tick.domain.power import PowerKind


@dataclass(frozen=True)
class SearchResult:
    model: TokenModel
    candidates: list[Candidate]
    has_rules: bool = False
    """Whether transfers depend on more than balances and allowances."""
    has_size_rules: bool = False
    has_time_rules: bool = False


async def find_candidates(
    loader: ContractLoader, token: Contract, supply: int, pools: frozenset[int]
) -> SearchResult:
    try:
        model, reverts, taxes, own = await asyncio.to_thread(_find_in_token, token, supply, pools)
    except TooComplexError:
        return SearchResult(TokenModel(token), [Candidate(kind) for kind in PowerKind])
    consulted, relied_on = await asyncio.gather(
        ExternalCode(loader).candidates(model, reverts, taxes),
        RequiredCalls(loader, pools).candidates(model, reverts),
    )
    candidates = own + consulted + relied_on
    sized, timed = any(g.is_sized for g in reverts.rules), any(g.is_timed for g in reverts.rules)
    stuck = not any(
        token.live[flow].keys() & model.balance_endings(flow) for flow in model.transfers
    )
    return SearchResult(model, candidates, stuck or bool(reverts.rules), sized, timed)


@cpu_budget()
def _find_in_token(
    token: Contract, supply: int, pools: frozenset[int]
) -> tuple[TokenModel, RevertConditions, TaxAnalysis, list[Candidate]]:
    """Run the finders that need no other contract."""
    model = TokenModel(token)
    access = Access(token, model.variables)
    taxes = TaxAnalysis(model, access, supply)
    reverts = RevertConditions(model, supply)
    candidates = [
        *Mints(model, access).candidates(),
        *Seizures(model, access, pools).candidates(),
        *BalanceScalings(model, access).candidates(),
        *Restrictions(model, access, reverts).candidates(),
        *IndirectRestrictions(model, access, reverts).candidates(),
        *taxes.candidates(),
        *_unanalysed(model, access, reverts, taxes),
    ]
    return model, reverts, taxes, candidates


def _unanalysed(
    model: TokenModel, access: Access, reverts: RevertConditions, taxes: TaxAnalysis
) -> Iterator[Candidate]:
    """Yield candidates for whatever could not be analysed, which is never ruled out."""
    token = model.token
    understood = any(map(model.balance_endings, model.transfers))
    if token.is_opaque:
        yield from map(Candidate, PowerKind)
    elif not understood:
        yield from (Candidate(kind) for kind in PowerKind if kind is not PowerKind.UPGRADE)
    sensitive = {
        PowerKind.MINT: model.balances.keys(),
        PowerKind.SEIZE: model.balances.keys(),
        PowerKind.RESTRICT: {
            field for revert in reverts.rules for field in reverts.settings(revert.branch)
        },
        PowerKind.RAISE_TAX: taxes.rates,
    }
    for flow, live in token.live.items():
        for kind, used_fields in sensitive.items():
            if (live or not flow.endings) and flow.missed & {
                field.variable[0] for field in used_fields
            }:
                yield Candidate(kind, PowerSite(token, access, flow, list(flow.endings)))
