"""Launches, each told once for every chain. A story returns its token."""

from collections.abc import Callable
from decimal import Decimal

from tick.sandbox.launches import MINUTE, Stage, add_traders, open_launch
from tick.sandbox.launches import bundled as bundled
from tick.sandbox.launches import organic as organic


def sniped(stage: Stage) -> str:
    """Bots that have nothing to do with each other take 18% in the opening block."""
    snipers = [stage.wallet() for _ in range(6)]
    token, _ = open_launch(stage, "HERON", snipers, each=3)
    stage.sell(token, snipers[0], Decimal(3))
    return add_traders(stage, token)


def two_hops(stage: Stage) -> str:
    """One source funds four buyers of 16%, each through a wallet of its own."""
    source = stage.wallet()
    wallets = [stage.wallet(stage.wallet(source)) for _ in range(4)]
    token, _ = open_launch(stage, "OTTER", wallets, each=4)
    return add_traders(stage, token)


def stablecoin_funded(stage: Stage) -> str:
    """One source funds three buyers of 12% with dollars alone."""
    source = stage.wallet()
    wallets = [stage.wallet(source, stablecoin=True) for _ in range(3)]
    token, _ = open_launch(stage, "MARTEN", wallets, each=4)
    return add_traders(stage, token)


def one_transaction(stage: Stage) -> str:
    """Three wallets with no funder in common buy 12% in one transaction."""
    wallets = [stage.wallet() for _ in range(3)]
    token, _ = open_launch(stage, "PLOVER")
    stage.buy(token, [(wallet, Decimal(4)) for wallet in wallets], together=True)
    return add_traders(stage, token)


def consolidated(stage: Stage) -> str:
    """Four wallets funded from an exchange buy 14%, and later hand it all to one wallet."""
    wallets, collector = [stage.wallet(stage.exchange) for _ in range(4)], stage.wallet()
    token, _ = open_launch(stage, "BADGER", wallets, each=Decimal("3.5"))
    add_traders(stage, token)
    for wallet in wallets:
        stage.transfer(token, wallet, collector, Decimal("3.5"))
    stage.wait(MINUTE)
    return token


def exchange_strangers(stage: Stage) -> str:
    """Customers of one exchange take 24% in the opening block, and a stranger gives each a tip."""
    customers, stranger = [stage.wallet(stage.exchange) for _ in range(6)], stage.wallet()
    token, _ = open_launch(stage, "LINNET", customers, each=4)
    stage.buy(token, [(stranger, Decimal("0.3"))])
    for customer in customers:
        stage.transfer(token, stranger, customer, Decimal("0.05"))
    return add_traders(stage, token)


def dev_exit(stage: Stage) -> str:
    """The dev keeps 15%, and sells 12% through a second wallet."""
    second = stage.wallet(stage.exchange)
    token, dev = open_launch(stage, "WEASEL", kept=15)
    add_traders(stage, token)
    stage.transfer(token, dev, second, Decimal(12))
    stage.wait(MINUTE)
    stage.sell(token, second, Decimal(12))
    stage.wait(MINUTE)
    return token


def wash_ring(stage: Stage) -> str:
    """Three wallets take turns: one buys and hands the tokens to the next, which sells them."""
    source = stage.wallet()
    ring = [stage.wallet(source) for _ in range(3)]
    token, _ = open_launch(stage, "CUCKOO")
    add_traders(stage, token)
    for turn in range(6):
        buyer, seller = ring[turn % 3], ring[(turn + 1) % 3]
        stage.buy(token, [(buyer, Decimal(3))])
        stage.transfer(token, buyer, seller, Decimal(3))
        stage.wait(20)
        stage.sell(token, seller, Decimal(3))
        stage.wait(20)
    return token


STORIES: dict[str, Callable[[Stage], str]] = {
    story.__name__: story
    for story in (
        organic,
        sniped,
        bundled,
        two_hops,
        stablecoin_funded,
        one_transaction,
        consolidated,
        exchange_strangers,
        dev_exit,
        wash_ring,
    )
}
