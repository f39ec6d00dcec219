"""Actors who do nothing wrong, many of them in ways that look suspicious."""

from evals.launches.fixture import percent
from evals.launches.timeline import Part, Timeline


def crowd(timeline: Timeline, people: int) -> None:
    fixture, random = timeline.fixture, timeline.random

    def person(wallet: str) -> Part:
        got = fixture.buy(wallet, percent(min(random.lognormvariate(-1.9, 0.9), 2)))
        yield timeline.later()
        match timeline.pick({"holds": 40, "sells": 30, "trims": 15, "moves": 8, "deposits": 7}):
            case "sells":
                fixture.sell(wallet, got)
            case "trims":
                fixture.sell(wallet, got // 3)
            case "moves":
                fixture.transfer(wallet, timeline.stranger(), got)
            case "deposits":
                fixture.transfer(wallet, fixture.exchange, got)
                yield timeline.later()
                fixture.transfer(fixture.exchange, timeline.stranger(), got // 2)

    for _ in range(people):
        timeline.cast(person(timeline.stranger()), random.randint(3, timeline.length))


def snipers(timeline: Timeline, share: float) -> list[str]:
    """Independent bots buy at the opening. Half of the time they all withdrew from one exchange."""
    fixture, one_exchange = timeline.fixture, timeline.chance(0.5)

    def sniper(wallet: str, amount: int) -> Part:
        got = fixture.buy(wallet, amount)
        yield timeline.random.randint(5, timeline.length)
        if timeline.chance(0.3):
            fixture.transfer(wallet, fixture.exchange, got)
        elif timeline.chance(0.6):
            fixture.sell(wallet, got)

    amounts = timeline.split(percent(share), timeline.random.randint(2, 18))
    wallets = [_snipers_wallet(timeline, one_exchange) for _ in amounts]
    for wallet, amount in zip(wallets, amounts, strict=True):
        timeline.cast(sniper(wallet, amount), timeline.random.choice([0, 0, 1, 20]))
    return wallets


def _snipers_wallet(timeline: Timeline, one_exchange: bool) -> str:
    """Create a sniper's wallet. Some hide their main wallet behind one or two fresh ones."""
    if timeline.chance(0.1):
        hops, usd = timeline.random.randint(1, 3), timeline.random.randint(100, 3_000)
        return timeline.relayed(timeline.stranger(), hops, usd)
    return timeline.customer(timeline.fixture.exchange) if one_exchange else timeline.stranger()


def friends(timeline: Timeline, share: float) -> None:
    """Wallets with one funder that buy long after the opening."""
    funder = timeline.stranger()

    def friend(amount: int) -> Part:
        timeline.fixture.buy(timeline.fixture.wallet(funder), amount)
        yield 0

    for amount in timeline.split(percent(share), timeline.random.randint(2, 6)):
        timeline.cast(
            friend(amount), timeline.random.randint(timeline.length // 2, timeline.length)
        )


def airdrop(timeline: Timeline, sender: str, total: int, chosen: list[str]) -> None:
    """Send tokens to the chosen wallets, as a framer would, and to strangers, who may sell."""
    fixture = timeline.fixture
    recipients = [*chosen, *(timeline.stranger() for _ in range(timeline.random.randint(0, 60)))]

    def gift(recipient: str, amount: int) -> Part:
        fixture.transfer(sender, recipient, amount)
        yield timeline.later()
        if recipient not in chosen and timeline.chance(0.4):
            fixture.sell(recipient, amount)
            timeline.gifts_sold += amount if sender == timeline.dev else 0

    start = timeline.later()
    for recipient, amount in zip(recipients, timeline.split(total, len(recipients)), strict=True):
        timeline.cast(gift(recipient, amount), start)


def framer(timeline: Timeline, victims: list[str]) -> None:
    """Buys early, then showers the snipers, their funders and the dev with gifts."""
    fixture, wallet = timeline.fixture, timeline.stranger()
    funders = [fixture.funding[victim].funder for victim in victims]

    def part() -> Part:
        got = fixture.buy(wallet, percent(timeline.random.uniform(0.05, 1)))
        airdrop(timeline, wallet, got, [*victims, *funders, timeline.dev])
        yield 0

    timeline.cast(part(), timeline.random.randint(0, 30))


def scalper(timeline: Timeline) -> None:
    """Trades in and out many times, selling when the price has moved or after a timeout."""
    fixture, random, wallet = timeline.fixture, timeline.random, timeline.stranger()

    def price() -> float:
        return fixture.pools[0].coins / fixture.pools[0].tokens

    def part() -> Part:
        for _ in range(random.randint(2, 7)):
            got = fixture.buy(wallet, percent(random.uniform(0.2, 1.2)))
            entry = price()
            for _ in range(random.randint(5, 40)):
                yield timeline.length // 100
                if not 0.85 < price() / entry < 1.1:
                    break
            fixture.sell(wallet, got)
            yield random.randint(10, timeline.length // 10)

    timeline.cast(part(), timeline.later() // 2)


def arbitrageur(timeline: Timeline) -> None:
    """Levels the first two pools in one transaction whenever that pays."""
    fixture, wallet = timeline.fixture, timeline.stranger()

    def part() -> Part:
        for _ in range(150):
            yield timeline.length // 75
            prices = [pool.coins / pool.tokens for pool in fixture.pools[:2]]
            cheap = prices.index(min(prices))
            edge = max(prices) / min(prices) - 1 - fixture.pools[0].fee_bps / 4_000
            if edge > 0.002:
                size = int(min(pool.tokens for pool in fixture.pools[:2]) * min(edge, 0.5) / 5)
                together = fixture.transaction()
                fixture.sell(
                    wallet, fixture.buy(wallet, size, cheap, together), 1 - cheap, together
                )

    timeline.cast(part(), 70)


def sandwicher(timeline: Timeline) -> None:
    """Buys before a large buyer and sells right after, in one block, if that pays."""
    fixture, wallet = timeline.fixture, timeline.stranger()

    def part() -> Part:
        for _ in range(timeline.random.randint(4, 10)):
            pool, victim = fixture.pools[0], timeline.stranger()
            got = fixture.buy(wallet, percent(timeline.random.uniform(1, 4)))
            taken = fixture.buy(victim, pool.tokens * (2 * pool.fee_bps + 40) // 10_000)
            fixture.sell(wallet, got)
            yield timeline.later() // 10
            fixture.sell(victim, taken)

    timeline.cast(part(), timeline.later())
