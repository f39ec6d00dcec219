"""A launch in the making: actors book their moves, and the clock plays them in order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from random import Random

from evals.launches.world import START, World

Part = Iterator[int]
"""An actor's moves. It yields the seconds until its next one."""


@dataclass
class Script:
    random: Random
    world: World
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
            if time > self.world.time:
                self.world.wait(time - self.world.time)
            if (pause := next(part, None)) is not None:
                self.cast(part, time - START + pause)
        self.world.wait(60)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def split(self, total: int, parts: int) -> list[int]:
        weights = [self.random.randint(50, 150) for _ in range(parts)]
        return [total * weight // sum(weights) for weight in weights]

    def pick(self, weights: dict[str, int]) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def stranger(self) -> str:
        """Funded from an exchange, a bridge or a main wallet of its own."""
        world = self.world
        return self.customer(self.random.choice([world.exchange, world.bridge, world.wallet()]))

    def customer(self, funder: str) -> str:
        """Its first money is a usual sum, from minutes to a year before the launch."""
        usd = self.random.choice([50, 100, 100, 150, 200, 300, 500, 1_000, 3_000])
        return self.world.wallet(funder, usd=usd, age=int(10 ** self.random.uniform(2, 7.5)))

    def relayed(self, source: str, hops: int, usd: int) -> str:
        """The last of a chain of new wallets, each of which passes on nearly all that it got."""
        age = self.random.randint(600, 40_000)
        for _ in range(hops):
            source = self.world.wallet(source, usd=usd, age=age)
            usd, age = usd * self.random.randint(90, 100) // 100, self.random.randint(age // 2, age)
        return source

    def later(self) -> int:
        return self.random.randint(90, self.length)
