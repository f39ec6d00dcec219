"""Runs the actors of a synthetic launch in time order, and records what each was told to do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from random import Random

from evals.launches.fixture import START, LaunchFixture

Part = Iterator[int]
"""An actor's moves. It yields the seconds until its next one."""


@dataclass
class Timeline:
    random: Random
    fixture: LaunchFixture
    dev: str
    length: int
    """Seconds over which the public trades."""
    bundled: int = 0
    """Tokens that one operator's wallets were told to buy in the opening."""
    dev_exit: int = 0
    """Tokens that the dev told itself or its helpers to sell."""
    gifts_sold: int = 0
    """Tokens from the dev's airdrop that strangers were told to sell."""
    washed: int = 0
    """Volume that wash bots were told to make."""
    tactics: dict[str, str] = field(default_factory=dict)
    _queue: list[tuple[int, int, Part]] = field(default_factory=list)
    _order: Iterator[int] = field(default_factory=count)

    def cast(self, part: Part, start: int) -> None:
        heappush(self._queue, (START + start, next(self._order), part))

    def play(self) -> None:
        while self._queue:
            time, _, part = heappop(self._queue)
            if time > self.fixture.time:
                self.fixture.wait(time - self.fixture.time)
            if (pause := next(part, None)) is not None:
                self.cast(part, time - START + pause)
        self.fixture.wait(60)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def split(self, total: int, parts: int) -> list[int]:
        weights = [self.random.randint(50, 150) for _ in range(parts)]
        return [total * weight // sum(weights) for weight in weights]

    def pick(self, weights: dict[str, int]) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def stranger(self) -> str:
        """Create a wallet funded from an exchange, a bridge or a main wallet of its own."""
        fixture = self.fixture
        return self.customer(
            self.random.choice([fixture.exchange, fixture.bridge, fixture.wallet()])
        )

    def customer(self, funder: str) -> str:
        """Create a wallet funded with a usual sum, from minutes to a year before the launch."""
        usd = self.random.choice([50, 100, 100, 150, 200, 300, 500, 1_000, 3_000])
        return self.fixture.wallet(funder, usd=usd, age=int(10 ** self.random.uniform(2, 7.5)))

    def relayed(self, source: str, hops: int, usd: int) -> str:
        """Fund a chain of new wallets, each passing on nearly all that it got, and return the
        last."""
        age = self.random.randint(600, 40_000)
        for _ in range(hops):
            source = self.fixture.wallet(source, usd=usd, age=age)
            usd, age = usd * self.random.randint(90, 100) // 100, self.random.randint(age // 2, age)
        return source

    def later(self) -> int:
        return self.random.randint(90, self.length)
