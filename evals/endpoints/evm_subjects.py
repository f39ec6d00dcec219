"""Sixty days of launches, trades and wallets on a local EVM chain."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from evals.endpoints.subjects import (
    DAY,
    HOUR,
    MINUTE,
    OLD_SECONDS,
    YOUNG_SECONDS,
    Case,
    EndpointSubject,
    buying_times,
)
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.chain import EvmSandbox
from tick.chains.evm.venues.venue import NO_DEADLINE
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import BURN_ADDRESS, approve, thief

VENUES = ("v2", "v3", "v4")
_DEPTH = 30 * ETHER
_POOLED_PERCENT = 98
_EXCHANGE_NONCE = 1_000_000
_REGULARS = 40
_SELLERS_ONE_IN = 5
_OTHERS_POSITIONS = 30_000
_NEXT_NFT_SLOT = 8


@dataclass
class Market:
    """A token's one pool."""

    sandbox: EvmSandbox
    venue: str
    token: str = ""
    pool: str = ""
    nft: int = 0

    def open(self, token: str, dev: str, lp_to: str = BURN_ADDRESS, **terms: Any) -> None:
        self.token = token
        tokens = self.balance(dev) * _POOLED_PERCENT // 100
        venue = getattr(self.sandbox, self.venue)
        opened = venue.open_pool(token, tokens, _DEPTH, provider=dev, lp_to=lp_to, **terms)
        self.pool, self.nft = (opened, 0) if self.venue == "v2" else (opened.pool, opened.nft)

    def balance(self, owner: str) -> int:
        return int(self.sandbox.call(self.token, "balanceOf(address)", "uint256", owner))

    def buy(self, buyer: str, coins: int) -> None:
        if self.venue == "v4":
            self.sandbox.v4.swap(self.pool, coins, buyer)
        else:
            getattr(self.sandbox, self.venue).buy(self.token, coins, buyer)

    def sell_half(self, seller: str) -> None:
        sandbox, tokens = self.sandbox, self.balance(seller) // 2
        if self.venue == "v2":
            sandbox.v2.sell(self.token, tokens, seller)
        elif self.venue == "v4":
            sandbox.v4.swap(self.pool, tokens, seller, sell=self.token)
        else:
            approve(sandbox, seller, self.token, sandbox.v3.router, tokens)
            order = (self.token, sandbox.wrapped_native, 3_000, seller, tokens, 0, 0)
            swap = "exactInputSingle((address,address,uint24,address,uint256,uint256,uint160))"
            sandbox.send(sandbox.v3.router, swap, order, sender=seller)


class History:
    """Collects steps, each timed in seconds before the checks, and then runs them in order."""

    def __init__(self, sandbox: EvmSandbox) -> None:
        self.sandbox = sandbox
        self._steps: list[tuple[int, Callable[[], Any]]] = []
        self._dice = random.Random(0)
        self._exchanges = [sandbox.new_wallet(10**9 * ETHER) for _ in range(3)]
        for exchange in self._exchanges:
            sandbox.rpc("anvil_setNonce", exchange, hex(_EXCHANGE_NONCE))
        sandbox.send(
            sandbox.stablecoin, "transfer(address,uint256)", self._exchanges[0], 10**6 * DOLLAR
        )
        self._regulars = [self.wallet(OLD_SECONDS + DAY) for _ in range(_REGULARS)]
        self.at(DAY, self._skip_v4_positions)

    def at(self, ago: int, step: Callable[..., Any], *arguments: Any, **named: Any) -> None:
        self._steps.append((ago, partial(step, *arguments, **named)))

    def wallet(self, ago: int, coins: int = 50 * ETHER) -> str:
        """Create a wallet that an exchange funds at that time."""
        wallet, exchange = self.sandbox.new_wallet(0), self._dice.choice(self._exchanges)
        amount = coins + self._dice.randrange(coins)
        self.at(ago, self.sandbox.send, wallet, "fund()", sender=exchange, value=amount)
        return wallet

    def trade(self, market: Market, age: int, *, sales: bool = True) -> list[str]:
        """Schedule thirty buyers. Those of the first minute are new wallets."""
        buyers, regulars = [], self._dice.sample(self._regulars, _REGULARS)
        for number, time in enumerate(buying_times(age)):
            is_new = time < MINUTE
            funded = age + self._dice.randrange(HOUR, 3 * DAY)
            buyers.append(self.wallet(funded, 2 * ETHER) if is_new else regulars.pop())
            self.at(age - time, market.buy, buyers[-1], self._dice.randrange(5, 60) * ETHER // 100)
            if sales and number % _SELLERS_ONE_IN == 0:
                self.at(age - time - 2 * MINUTE, market.sell_half, buyers[-1])
        return buyers

    def saver(self) -> str:
        """A wallet that holds coin and dollars, and has paid a friend and swapped since."""
        sandbox, wallet = self.sandbox, self.wallet(OLD_SECONDS + DAY, ETHER)
        pay = partial(sandbox.send, sandbox.stablecoin, "transfer(address,uint256)")
        self.at(OLD_SECONDS + HOUR, pay, wallet, 5_000 * DOLLAR, sender=self._exchanges[0])
        friend = sandbox.new_wallet(0)
        for days in (40, 20, 2):
            self.at(days * DAY, pay, friend, 100 * DOLLAR, sender=wallet)
        self.at(10 * DAY, approve, sandbox, wallet, sandbox.stablecoin, sandbox.v2.router)
        swap = "swapExactTokensForETH(uint256,uint256,address[],address,uint256)"
        order = (200 * DOLLAR, 0, [sandbox.stablecoin, sandbox.wrapped_native], wallet, NO_DEADLINE)
        self.at(10 * DAY, sandbox.send, sandbox.v2.router, swap, *order, sender=wallet)
        return wallet

    def play(self) -> None:
        rpc, steps = self.sandbox.rpc, sorted(self._steps, key=lambda step: -step[0])
        end = int(rpc("eth_getBlockByNumber", "latest", False)["timestamp"], 16) + steps[0][0] + 1
        # The clock moves only with the steps, however long they take to run.
        rpc("anvil_setBlockTimestampInterval", 0)
        for ago, step in steps:
            rpc("evm_setNextBlockTimestamp", end - ago)
            step()
        rpc("evm_mine", {"timestamp": end})

    def _skip_v4_positions(self) -> None:
        """On a real chain an old position is not among the newest, so no short search finds it."""
        sandbox, manager = self.sandbox, self.sandbox.v4.positions
        nft = sandbox.call(manager, "nextTokenId()", "uint256") + _OTHERS_POSITIONS
        sandbox.rpc("anvil_setStorageAt", manager, hex(_NEXT_NFT_SLOT), f"0x{nft:064x}")


def wallets(history: History) -> list[EndpointSubject]:
    sandbox, subjects = history.sandbox, [EndpointSubject(Case.CLEAN_WALLET, history.saver())]
    for case, ago in ((Case.FRESH_APPROVAL, MINUTE), (Case.OLD_APPROVAL, OLD_SECONDS)):
        subjects.append(EndpointSubject(case, victim := history.saver()))
        history.at(ago, approve, sandbox, victim, sandbox.stablecoin, thief(sandbox))
    return subjects


def plant(sandbox: EvmSandbox) -> list[EndpointSubject]:
    history, markets = History(sandbox), []
    plain = (compiled("Plain.sol", "PlainToken"), "Meadow", "MEADOW")
    honeypot = (compiled("Trading.sol", "Honeypot"), sandbox.v2.router)

    def launch(market: Market, dev: str, contract: tuple[Any, ...]) -> None:
        market.open(sandbox.deploy(*contract, sender=dev), dev)

    for case, venues, age, contract in (
        (Case.HONEYPOT, ["v2"], YOUNG_SECONDS, honeypot),
        (Case.YOUNG_TOKEN, VENUES, YOUNG_SECONDS, plain),
        (Case.OLD_TOKEN, VENUES, OLD_SECONDS, plain),
    ):
        for venue in venues:
            markets.append((case, market := Market(sandbox, venue)))
            history.at(age, launch, market, history.wallet(age + DAY), contract)
            history.trade(market, age, sales=case != Case.HONEYPOT)
    savers = wallets(history)
    history.play()
    return [EndpointSubject(case, market.token, market.venue) for case, market in markets] + savers
