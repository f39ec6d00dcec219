"""Reads what the checks need beside a preview: prices, sales, spenders, payees and lists."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import closing

from tick.chains.base import Appraiser
from tick.config.chain import Chain
from tick.domain.activity import RecipientScreen
from tick.domain.check import Check
from tick.domain.effects import SPENDING, BalanceChange, Effects, Preview, Right, RightKind
from tick.domain.exposure import SpenderKind
from tick.domain.holding import NO_MARKET, Appraisal
from tick.domain.quote import NATIVE
from tick.domain.token import AddressKind
from tick.domain.unread import STILL_READING, Unread
from tick.tools.declaration import Context
from tick.tools.shared.coin_price import NOBODY, coin_price
from tick.tools.token.rules.sell_check import check_sell
from tick.tools.transaction.rules.facts import SigningFacts, arriving
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.prices import read_prices
from tick.tools.wallet.recipients import read_lists, screen_recipients
from tick.tools.wallet.screening import Screening

_MOST_PRICED, _MOST_SOLD, _MOST_SPENDERS = 20, 3, 3
_UNPRICED_RIGHTS = (RightKind.NFT, RightKind.COLLECTION, RightKind.AUTHORITY)
_TOO_MANY = Unread("more tokens arrive than one check tests", "Check each by its own address.")


class LongReads:
    """The coin's price, tests of a sale, and searches of the wallet's payees. Each is made once,
    and may start before the preview has shown that it is needed."""

    def __init__(self, context: Context, chain: Chain) -> None:
        self._context, self._chain = context, chain
        self._sales: dict[str, asyncio.Task[Check]] = {}
        self._payees: dict[tuple[str, frozenset[str]], asyncio.Task[RecipientScreen]] = {}
        self._coin = asyncio.create_task(self._price_coin())

    def token_arrives(self, token: str) -> None:
        if _needs_a_sale(self._chain, token) and len(self._sales) < _MOST_SOLD:
            self.sale(token)

    def wallet_pays(self, wallet: str, recipients: Collection[str]) -> None:
        self.payees(wallet, recipients)

    def sale(self, token: str) -> asyncio.Task[Check]:
        if token not in self._sales:
            self._sales[token] = asyncio.create_task(self._sell(token))
        return self._sales[token]

    def payees(self, wallet: str, recipients: Collection[str]) -> asyncio.Task[RecipientScreen]:
        if (key := (wallet, frozenset(recipients))) not in self._payees:
            self._payees[key] = asyncio.create_task(self._screen(*key))
        return self._payees[key]

    def close(self) -> None:
        for read in (self._coin, *self._sales.values(), *self._payees.values()):
            read.cancel()

    async def _price_coin(self) -> None:
        """Every request needs this price, and the chain's reader caches what it rests on."""
        await coin_price(self._context, self._chain)

    async def _sell(self, token: str) -> Check:
        reader, deadline = self._context.chains.reader(self._chain), self._context.deadline
        # Only for the reads that it starts, which save the sale a round trip.
        await deadline.read(reader.identify(token, prefetch=True))
        with closing(reader.probe(token)) as probe:
            return check_sell(await deadline.read(probe.sale()))

    async def _screen(self, address: str, recipients: Collection[str]) -> RecipientScreen:
        chain, deadline = self._chain, self._context.deadline
        probe = await deadline.read(self._context.chains.reader(chain).wallets().probe(address))
        if isinstance(probe, Unread):
            return RecipientScreen({}, unread=probe)
        return await screen_recipients(chain, address, probe, recipients, deadline)


def _needs_a_sale(chain: Chain, token: str) -> bool:
    return token != NATIVE and not chain.pinned_asset(token)


async def read_facts(
    context: Context,
    chain: Chain,
    preview: Preview,
    reads: LongReads,
    on_progress: Callable[[SigningFacts], None],
) -> SigningFacts:
    """Every read ends by the deadline, and none raises."""
    effects, deadline = preview.effects, context.deadline
    facts = SigningFacts(preview, chain.wrapped_native)
    tokens = [each.asset for each in arriving(effects.changes) if not each.is_nft]
    unpinned = [token for token in tokens if _needs_a_sale(chain, token)]
    for place, token in enumerate(unpinned):
        facts.sales[token] = STILL_READING if place < _MOST_SOLD else _TOO_MANY

    async def sale(token: str) -> None:
        facts.sales[token] = await reads.sale(token)

    async def spender(right: Right) -> None:
        previewer = context.chains.reader(chain).previewer()
        facts.spenders[right.spender.address] = await deadline.read(
            previewer.who_can_use(effects.wallet, right)
        )

    async def lists() -> None:
        facts.lists = await read_lists(context.sources, chain, deadline)

    async def prices() -> None:
        amounts, wallet = _amounts(preview), await deadline.read(_wallet(context, chain, effects))
        if isinstance(wallet, Unread):
            facts.prices = dict.fromkeys(amounts, Appraisal(wallet))
            return
        with closing(wallet.probe.appraiser()) as appraiser:
            facts.prices = await _screened(context, chain, appraiser, amounts)
        own = {each.asset for each in effects.changes}
        missing = {
            a: n for a, n in amounts.items() if a in own and facts.appraisal(a).price == NO_MARKET
        }
        if missing:
            found = await read_prices(context.chains, context.sources, wallet, missing, deadline)
            facts.prices = {**facts.prices, **{asset: found[asset] for asset in missing}}
        on_progress(facts)

    async def payees() -> None:
        if effects.wallet and effects.payments:
            facts.payees = RecipientScreen({}, unread=STILL_READING)
            recipients = [payment.recipient.address for payment in effects.payments]
            facts.payees = await reads.payees(effects.wallet, recipients)

    tests = (*map(sale, unpinned[:_MOST_SOLD]), *map(spender, _unknown_spenders(effects)))
    await asyncio.gather(payees(), prices(), lists(), *tests)
    return facts


def _unknown_spenders(effects: Effects) -> list[Right]:
    """Return one right of each, and if possible one over tokens that the wallet holds."""
    by_spender = {
        right.spender.address: right
        for right in sorted(effects.rights, key=lambda right: bool(right.held))
        if right.spender.kind is SpenderKind.CONTRACT and right.kind in SPENDING
    }
    return list(by_spender.values())[:_MOST_SPENDERS]


async def _wallet(context: Context, chain: Chain, effects: Effects) -> Wallet:
    reader = context.chains.reader(chain).wallets()
    address = effects.wallet or NOBODY[chain.family]
    probe = await reader.probe(address)
    return Wallet(chain, address, AddressKind.WALLET, effects.source, reader, probe)


async def _screened(
    context: Context, chain: Chain, appraiser: Appraiser, amounts: dict[str, int]
) -> dict[str, Appraisal]:
    if not amounts:
        return {}
    screening = Screening(context.chains, context.sources, chain, appraiser, context.deadline)
    return await screening.read(amounts)


def _amounts(preview: Preview) -> dict[str, int]:
    """Return an amount of each asset to price, with the wallet's own first."""
    effects = preview.effects
    rights = [
        BalanceChange("", each.asset, each.held or 1)
        for each in (*effects.rights, *preview.unused_access, *effects.revoked)
        if each.kind not in _UNPRICED_RIGHTS
    ]
    varied = (v.effects.changes for v in preview.variations if isinstance(v.effects, Effects))
    parts = (
        effects.changes,
        rights,
        *(part.changes for part in preview.parts),
        effects.others,
        *varied,
    )
    amounts: dict[str, int] = {}
    for change in (change for part in parts for change in part if not change.is_nft):
        amounts.setdefault(change.asset, abs(change.amount))
    return dict(list(amounts.items())[:_MOST_PRICED])
