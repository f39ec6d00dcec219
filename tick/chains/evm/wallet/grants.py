"""A wallet's live ERC-20, NFT and Permit2 grants."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from functools import partial

from async_lru import alru_cache

from tick.chains.evm import erc20
from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.wallet.grant_logs import Lead, read_leads
from tick.chains.evm.wallet.grant_origin import origin_of
from tick.chains.evm.wallet.grant_terms import read_terms
from tick.chains.evm.wallet.known import known_spenders, permit2_of
from tick.chains.evm.wallet.pool_shares import read_shares
from tick.chains.in_time import read_in_time
from tick.domain.exposure import Grant, GrantKind, Grants, Origin, Spender, SpenderKind
from tick.domain.unread import Unread, UnreadableError
from tick.sources import clock
from tick.sources.evm_calls import ZERO_ADDRESS
from tick.sources.evm_logs import MinedLog
from tick.sources.evm_records import EvmRecords
from tick.sources.hub import Sources
from tick.sources.jsonrpc import NODE

MOST_LEADS = 400
MOST_PROBED_TOKENS = 15
_STEP_SECONDS = 4
_AT_ONCE = 100
_TOO_MANY = Unread("more approvals are logged than one check reads", "Check them elsewhere too.")
_LOGS_MISSING = Unread(
    f"{NODE} leaves out the logs of some live approvals",
    "The operator can name an RPC node that keeps all logs.",
)


async def read_grants(
    snapshot: Snapshot,
    sources: Sources,
    wallet: str,
    held: Callable[[], Awaitable[Collection[str]]],
    end: float,
) -> Grants:
    """`held` gives the wallet's tokens, best first. It is asked only where logs are missing.
    What is read by `end`, on the loop's clock, is kept."""
    reading, quotes = _Reading(snapshot, sources, wallet, end), snapshot.chain.quote_assets
    logged, (probed, probe_gap) = await asyncio.gather(
        read_leads(snapshot, sources, wallet),
        reading.all_of(_usual(snapshot, quotes, GrantKind.ALLOWANCE)),
    )
    leads = dict(list(logged.leads.items())[:MOST_LEADS])
    cut = len(logged.leads) - len(leads)
    live, live_gap = await reading.all_of(leads)
    # A node that has dropped old logs may answer with none. Some tokens trust Permit2 by design.
    permit2 = permit2_of(snapshot.chain)
    unlogged = any(lead not in logged.leads and lead.spender != permit2 for lead in probed)
    gap = logged.gap or (_LOGS_MISSING if unlogged else None) or (_TOO_MANY if cut else None)
    if gap:
        tokens = [token for token in await held() if token not in quotes][:MOST_PROBED_TOKENS]
        outer, _ = await reading.all_of(_usual(snapshot, tokens, GrantKind.ALLOWANCE))
        live = probed | outer | live
        permitted = {lead.token for lead in live if lead.spender == permit2}
        inner, _ = await reading.all_of(_usual(snapshot, permitted, GrantKind.PERMIT2))
        live = inner | live
    return Grants(snapshot.source, list(live.values()), gap or live_gap or probe_gap, cut)


def _usual(snapshot: Snapshot, tokens: Iterable[str], kind: GrantKind) -> dict[Lead, None]:
    spenders = known_spenders(snapshot.chain)
    return {Lead(kind, token, spender): None for token in tokens for spender in spenders}


class _Reading:
    def __init__(self, snapshot: Snapshot, sources: Sources, wallet: str, end: float) -> None:
        self._snapshot, self._wallet, self._end = snapshot, wallet, end
        self._transaction = alru_cache(None)(EvmRecords(snapshot.chain, sources).transaction)
        self._balance = alru_cache(None)(self._read_balance)
        self._shares = alru_cache(None)(partial(read_shares, snapshot))
        self._spender = alru_cache(None)(self._read_spender)

    async def all_of(
        self, leads: Mapping[Lead, MinedLog | None]
    ) -> tuple[dict[Lead, Grant], Unread | None]:
        """The live ones, and why some were not read."""
        grants, gap = await read_in_time(
            lambda lead: self._grant(lead, leads[lead]),
            list(leads),
            min(clock.now() + _STEP_SECONDS, self._end),
            _AT_ONCE,
        )
        return {lead: grant for lead, grant in zip(leads, grants, strict=False) if grant}, gap

    async def _grant(self, lead: Lead, log: MinedLog | None) -> Grant | None:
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
        return Grant(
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

    async def _origin(self, lead: Lead, log: MinedLog | None) -> Origin:
        if lead.kind is GrantKind.PERMIT2 or self._snapshot.chain.pinned_asset(lead.token):
            return Origin.OWNER
        if log is None:
            return Origin.CLAIMED
        try:
            sent = await self._transaction(log.transaction)
        except UnreadableError:
            return Origin.UNREAD
        return await origin_of(self._snapshot, self._wallet, lead, sent)

    async def _read_balance(self, token: str) -> int | None:
        balance: int | None = await self._snapshot.view(token, erc20.BALANCE_OF, self._wallet)
        return balance

    async def _read_spender(self, address: str) -> Spender:
        snapshot = self._snapshot
        code, sent = await asyncio.gather(
            snapshot.code_start(address), snapshot.node.nonce(address, snapshot.block)
        )
        if is_wallet_code(code):
            return Spender(address, SpenderKind.WALLET if sent else SpenderKind.UNDEPLOYED)
        name = known_spenders(snapshot.chain).get(address)
        return Spender(address, SpenderKind.KNOWN if name else SpenderKind.CONTRACT, name)
