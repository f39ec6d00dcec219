"""A wallet's live ERC-20, NFT and Permit2 grants."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from async_lru import alru_cache

from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import MinedLog
from tick.chains.evm.wallet.allowances import read_terms
from tick.chains.evm.wallet.approval_logs import Lead, read_leads
from tick.chains.evm.wallet.approval_origin import origin_of
from tick.chains.evm.wallet.context import WalletContext
from tick.chains.evm.wallet.holdings import main_tokens
from tick.chains.evm.wallet.known import known_spenders, permit2_of
from tick.chains.evm.wallet.pool_shares import read_shares
from tick.domain.exposure import (
    Approval,
    ApprovalKind,
    ApprovalOrigin,
    ApprovalScan,
    Spender,
    SpenderKind,
)
from tick.domain.unread import Unread, UnreadableError
from tick.sources import deadline as clock
from tick.sources.deadline import read_each
from tick.sources.jsonrpc import NODE

MOST_LEADS = 400
# Of the time, for the logs. The rest is for what each grant allows today.
_LISTING_SHARE = 0.5
_MOST_STRANGERS = _FEW_SPENDERS = 10
_STEP_SECONDS = 4
_AT_ONCE = 100
_TOO_MANY = Unread("more approvals are logged than one check reads", "Check them elsewhere too.")
_LOGS_MISSING = Unread(
    f"{NODE} leaves out the logs of some live approvals",
    "The operator can name an RPC node that keeps all logs.",
)


async def read_approvals(context: WalletContext, end: float) -> ApprovalScan:
    """What is read by `end`, on the loop's clock, is kept."""
    reading, chain = _Reading(context, end), context.chain
    logged, (probed, probe_gap) = await asyncio.gather(
        read_leads(context, clock.now() + (end - clock.now()) * _LISTING_SHARE),
        reading.all_of(_pairs(ApprovalKind.ALLOWANCE, chain.quote_assets, known_spenders(chain))),
    )
    leads = dict(list(logged.leads.items())[:MOST_LEADS])
    cut = len(logged.leads) - len(leads)
    # A node that has dropped old logs may answer with none. Some tokens trust Permit2 by design.
    unlogged = any(
        lead not in logged.leads and lead.spender != permit2_of(chain) for lead in probed
    )
    gap = logged.gap or (_LOGS_MISSING if unlogged else None) or (_TOO_MANY if cut else None)

    async def guessed() -> dict[Lead, Approval]:
        return await _guessed(context, reading, leads, probed, end) if gap else {}

    (live, live_gap), more = await asyncio.gather(reading.all_of(leads), guessed())
    approvals = [*live.values(), *(approval for lead, approval in more.items() if lead not in live)]
    return ApprovalScan(context.snapshot.source, approvals, gap or live_gap or probe_gap, cut)


async def _guessed(
    context: WalletContext,
    reading: "_Reading",
    leads: Iterable[Lead],
    probed: dict[Lead, Approval],
    end: float,
) -> dict[Lead, Approval]:
    """Grants whose logs are out of reach, found in state by trying likely tokens and spenders."""
    pinned, known = context.pinned_tokens, known_spenders(context.chain)
    held = await main_tokens(context, min(clock.now() + _STEP_SECONDS, end))
    # A phishing site asks for several tokens. Only a pinned token is believed about a stranger.
    strangers = list(dict.fromkeys(lead.spender for lead in leads if lead.spender not in known))
    strangers = strangers[:_MOST_STRANGERS]
    outer, _ = await reading.all_of(
        _pairs(ApprovalKind.ALLOWANCE, pinned, strangers)
        | _pairs(ApprovalKind.ALLOWANCE, held, known)
    )
    found = probed | outer
    permitted = {lead.token for lead in found if lead.spender == permit2_of(context.chain)}
    inner, _ = await reading.all_of(_pairs(ApprovalKind.PERMIT2, permitted, [*known, *strangers]))
    return found | inner


def _pairs(
    kind: ApprovalKind, tokens: Iterable[str], spenders: Collection[str]
) -> dict[Lead, None]:
    return {Lead(kind, token, spender): None for token in tokens for spender in spenders}


class _Reading:
    def __init__(self, context: WalletContext, end: float) -> None:
        self._snapshot, self._wallet, self._end = context.snapshot, context.address, end
        self._transaction, self._logs = context.transaction, context.past.logs
        self._balance = alru_cache(None)(self._read_balance)
        self._shares = alru_cache(None)(partial(read_shares, context.snapshot))
        self._spender = alru_cache(None)(self._read_spender)

    async def all_of(
        self, leads: Mapping[Lead, MinedLog | None]
    ) -> tuple[dict[Lead, Approval], Unread | None]:
        """The live ones, and why some were not read."""
        approvals, gap = await read_each(
            lambda lead: self._grant(lead, leads[lead]),
            list(leads),
            min(clock.now() + _STEP_SECONDS, self._end),
            _AT_ONCE,
        )
        return {lead: approval for lead, approval in approvals.items() if approval}, gap

    async def _grant(self, lead: Lead, log: MinedLog | None) -> Approval | None:
        terms = await read_terms(self._snapshot, self._wallet, lead)
        if terms is None or lead.spender in (self._wallet, ZERO_ADDRESS):
            return None
        spender, origin, balance, shares = await asyncio.gather(
            self._spender(lead.spender),
            self._origin(lead, log),
            self._balance(lead.token),
            self._shares(lead.token),
        )
        limits = (limit for limit in (terms.limit, terms.outer) if limit is not None)
        exposed = None if balance is None else min([balance, *limits])
        return Approval(
            lead.kind,
            lead.token,
            spender,
            origin,
            terms.limit,
            exposed,
            balance,
            expires=terms.expires,
            dormant=terms.outer == 0,
            backing=shares.redeemed(exposed) if shares and exposed else (),
        )

    async def _origin(self, lead: Lead, log: MinedLog | None) -> ApprovalOrigin:
        if lead.kind is ApprovalKind.PERMIT2 or self._snapshot.chain.pinned_asset(lead.token):
            return ApprovalOrigin.OWNER
        if log is None:
            return ApprovalOrigin.UNVERIFIED
        # A known contract is harmless whoever approved it, and a dropped record is costly.
        if self._logs.drops_history and lead.spender in known_spenders(self._snapshot.chain):
            return ApprovalOrigin.UNREAD
        try:
            sent = await self._transaction(log.transaction)
        except UnreadableError:
            return ApprovalOrigin.UNREAD
        return await origin_of(self._snapshot, self._wallet, lead, sent)

    async def _read_balance(self, token: str) -> int | None:
        balance: int | None = await self._snapshot.view(token, erc20.BALANCE_OF, self._wallet)
        return balance

    async def _read_spender(self, address: str) -> Spender:
        snapshot, name = self._snapshot, known_spenders(self._snapshot.chain).get(address)
        if name and not is_wallet_code(await snapshot.code_start(address)):
            return Spender(address, SpenderKind.KNOWN, name)
        # Whole code travels with the nonce, but is too large to ask for of many.
        is_few = self._spender.cache_info().currsize <= _FEW_SPENDERS
        code, sent = await asyncio.gather(
            (snapshot.code if is_few else snapshot.code_start)(address),
            snapshot.node.nonce(address, snapshot.block),
        )
        if is_wallet_code(code):
            return Spender(address, SpenderKind.WALLET if sent else SpenderKind.UNDEPLOYED)
        return Spender(address, SpenderKind.CONTRACT)
