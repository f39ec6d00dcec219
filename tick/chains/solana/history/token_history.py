"""One token's past, for the probe."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from async_lru import alru_cache

from tick.chains.shared_reads import SharedReads, once
from tick.chains.solana.addresses import associated_account, metaplex_address
from tick.chains.solana.history.decoder import (
    DecodedEvent,
    DecodedTransaction,
    MintCreation,
    merge_in_order,
)
from tick.chains.solana.history.scanner import (
    OPENING_TRANSACTIONS,
    TransactionRange,
    TransactionScanner,
)
from tick.chains.solana.rpc.client import UPSTREAM
from tick.chains.solana.rpc.history import TOO_SLOW, TransactionClient
from tick.chains.solana.rpc.node import NEEDS_HELIUS
from tick.chains.solana.venues.pump_curve import MAYHEM_AGENT
from tick.domain.figure import Source
from tick.domain.history import History, Launch, LiquidityChange, Trade
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources

# Others can name a mint's address before it is created.
_BEFORE_CREATION = (OPENING_TRANSACTIONS, 200)


class CreationFinder:
    """A creation cannot change, so it outlives the probe that read it."""

    def __init__(self, sources: Sources) -> None:
        self._scanner = sources.client(TransactionScanner)
        self.of = alru_cache(maxsize=10_000)(self._read)

    async def _read(self, mint: str) -> MintCreation:
        try:
            return await self._among_first_of(mint, mint)
        except UnreadableError as error:
            if error.unread.remedy != NEEDS_HELIUS or error.unread == TOO_SLOW:
                raise
            # Its metadata was made with it, and few transactions name that.
            with suppress(UnreadableError):
                return await self._among_first_of(metaplex_address(mint), mint)
            raise

    async def _among_first_of(self, address: str, mint: str) -> MintCreation:
        for count in _BEFORE_CREATION:
            first = await self._scanner.oldest(address, count)
            for each in first.transactions:
                for created in each.created:
                    if created.launch.token == mint:
                        return created
            if not first.gap:
                break
        raise UnreadableError("the node's history lacks the token's creation", NEEDS_HELIUS)


# Transactions at each end. Helius charges a credit for every ten.
_OF_THE_TOKEN, _OF_AN_ACCOUNT = 500, 100
_MOST_MENDED, _MOST_MISSED = 4, 20
# One part in this many of the largest balance, which at a launch is about the supply.
_NEGLIGIBLE = 200

_DECODED = (
    "Trades and transfers were decoded from the token moves in successful transactions, "
    "whichever router made them."
)
_WHOLE = "Every transaction that names the token was read."
_CUT = "The token is busy: only its first and its latest transactions were read, not those between."
_NO_START = "Only the token's latest transactions were read, not its first ones."
_SLOW = "With a Helius key, far more of them would be."
_UNNAMED = (
    "Some transfers and swaps do not name the token; those were looked for in the deployer's "
    "account and where balances showed a jump."
)
_MISSED = "Not all of them could be read."


class MintHistory(SharedReads):
    def __init__(self, sources: Sources, mint: str) -> None:
        super().__init__()
        self._mint = mint
        self._scanner = sources.client(TransactionScanner)
        self._creations = sources.client(CreationFinder)
        self._calls = sources.client(TransactionClient)
        self._accounts: dict[str, set[str]] = {}
        """The token accounts seen so far, by owner."""
        self.method = ""

    async def launch(self) -> Launch:
        return (await self._creation()).launch

    @once
    async def history(self) -> History:
        scan, _ = await asyncio.gather(
            self._scanner.both_ends(self._mint, _OF_THE_TOKEN, is_mint=True),
            self._deployer_accounts(),
        )
        read, gap = scan.transactions, scan.gap
        if gap and not read:
            raise UnreadableError.of(TOO_SLOW)
        if not any(created.launch.token == self._mint for each in read for created in each.created):
            # The node has dropped the start, or the scan did not get back to it.
            gap = (0, gap[1] if gap else _first_time(read))
        missed = await self._missed(read, whole=not gap)
        read = merge_in_order(read, *(stretch.transactions for stretch in missed))
        unfinished = any(stretch.gap for stretch in missed) or self._still_jumps(read)
        self._describe(gap, unfinished=unfinished)
        if not gap and unfinished:
            gap = (read[0].time, read[-1].time)
        return self._history(read, gap)

    async def history_of(self, owners: Collection[str], program: str) -> History:
        # Each was asked about for a transaction that is missing, but the dev may have none.
        if len(owners) > max(1, self._calls.allowance()):
            raise UnreadableError.of(TOO_SLOW)
        accounts = {account for owner in owners for account in self._accounts_of(owner, program)}
        stretches = await asyncio.gather(
            *(self._of_account(account) for account in sorted(accounts))
        )
        gaps = [stretch.gap for stretch in stretches if stretch.gap]
        gap = (min(start for start, _ in gaps), max(end for _, end in gaps)) if gaps else None
        history = self._history(merge_in_order(*(each.transactions for each in stretches)), gap)
        wanted = set(owners)
        own = [event for event in history.events if not wanted.isdisjoint(_parties(event))]
        return replace(history, events=own)

    @once
    async def _creation(self) -> MintCreation:
        return await self._creations.of(self._mint)

    async def _of_account(self, account: str) -> TransactionRange:
        stretch = await self._scanner.both_ends(account, _OF_AN_ACCOUNT)
        for first in stretch.transactions[:1]:
            if account in first.holdings and first.holdings[account].before:
                # The node has dropped the transactions that filled it.
                return TransactionRange(
                    stretch.transactions, (0, (stretch.gap or (0, first.time))[1])
                )
        return stretch

    def _accounts_of(self, owner: str, program: str) -> set[str]:
        return {associated_account(owner, self._mint, program), *self._accounts.get(owner, ())}

    async def _deployer_accounts(self) -> set[str]:
        try:
            creation = await self._creation()
        except UnreadableError:
            return set()
        return self._accounts_of(creation.launch.deployer, creation.program)

    async def _missed(
        self, read: Sequence[DecodedTransaction], *, whole: bool
    ) -> list[TransactionRange]:
        """A plain transfer and a Raydium v4 swap name only token accounts, and so are not among
        the mint's transactions. In a cut scan, `history_of` is what reads on."""
        jumps = self._follow_balances(read)
        if not whole:
            return []
        largest = sorted(jumps, key=jumps.__getitem__, reverse=True)[:_MOST_MENDED]
        known = {each.transaction for each in read}
        accounts = sorted({*largest, *await self._deployer_accounts()})
        return await asyncio.gather(*(self._beyond(account, known) for account in accounts))

    async def _beyond(self, account: str, known: set[str]) -> TransactionRange:
        try:
            return await self._scanner.beyond(account, known, _MOST_MISSED)
        except UnreadableError:
            return TransactionRange((), (0, 0))

    def _still_jumps(self, read: Sequence[DecodedTransaction]) -> bool:
        held = (h.after for each in read for h in each.holdings.values() if h.mint == self._mint)
        return sum(self._follow_balances(read).values()) * _NEGLIGIBLE > max(held, default=0)

    def _follow_balances(self, read: Sequence[DecodedTransaction]) -> dict[str, int]:
        """How far each account's balance moved between the transactions read."""
        balances: dict[str, int] = {}
        jumps: dict[str, int] = {}
        for each in read:
            for account, holding in each.holdings.items():
                if holding.mint == self._mint:
                    self._accounts.setdefault(holding.owner, set()).add(account)
                    if jump := abs(holding.before - balances.get(account, 0)):
                        jumps[account] = jumps.get(account, 0) + jump
                    balances[account] = holding.after
        return jumps

    def _describe(self, gap: tuple[int, int] | None, *, unfinished: bool) -> None:
        if gap:
            slow = [] if self._calls.has_history_call else [_SLOW]
            sentences = [_CUT if gap[0] else _NO_START, *slow]
        else:
            sentences = [_WHOLE, _UNNAMED, *([_MISSED] if unfinished else [])]
        self.method = " ".join([_DECODED, *sentences])

    def _history(self, read: Sequence[DecodedTransaction], gap: tuple[int, int] | None) -> History:
        events = (event for each in read for event in each.of(self._mint))
        source = Source(upstream=UPSTREAM, block=read[-1].block if read else None)
        why = TOO_SLOW if gap and not self._calls.has_history_call else None
        return History(source, [e for e in events if MAYHEM_AGENT not in _parties(e)], gap, why)


def _first_time(read: Sequence[DecodedTransaction]) -> int:
    if not read:
        raise UnreadableError("the node has no history of the token", NEEDS_HELIUS)
    return read[0].time


def _parties(event: DecodedEvent) -> Iterable[str | None]:
    if isinstance(event, Trade):
        return (event.trader,)
    if isinstance(event, LiquidityChange):
        return (event.provider,)
    return event.sender, event.recipient
