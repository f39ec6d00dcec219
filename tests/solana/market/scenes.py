"""Tokens and wallets, and a cold check of one under a provider's real limits."""

import asyncio
from dataclasses import dataclass
from itertools import pairwise

from tests.sandbox.solana import extensions
from tests.sandbox.solana.endpoint import Endpoint
from tests.sandbox.solana.pumpswap import Pool, migrate
from tests.solana.market import planted
from tests.solana.market.test_sale import EXTRAS, hooked
from tests.solana.market.world import PERCENT, scatter
from tests.support.environment import local_settings
from tests.support.solana import Provider
from tests.support.virtual import in_virtual_time
from tick.chains.solana.addresses import EXCHANGES, USDC
from tick.config.settings import load_settings
from tick.domain.result import ToolResult
from tick.sandbox.solana import trades
from tick.sandbox.solana.balances import known_coin, plant_holding
from tick.sandbox.solana.engine import SLOTS_PER_SECOND, SOL, new_address
from tick.sandbox.solana.instructions import Role, pay
from tick.sandbox.solana.scenarios import approve
from tick.sources.deadline import now
from tick.tools.toolbox import Toolbox

LATENCY = 0.1
DAY = 24 * 3600
_PACE = {"requests_per_second", "rate_window_seconds", "concurrent_requests", "batch_size"}


@dataclass
class Run:
    result: ToolResult
    seconds: float
    endpoint: Endpoint
    requests: int


def checks(world, plan, tool, address, *, times=1, pause=0):
    """The last of so many. Tick starts with the pace that it ships with for that provider."""
    variables = {"helius_api_key": "key"} if plan.helius else {}
    shipped = load_settings({}, **variables).chains["solana"].model_dump(include=_PACE)
    settings = local_settings({"chains": {"solana": shipped | {"rpc_url": "http://node.test"}}})
    node = Provider(plan, LATENCY, world)

    async def ask():
        async with Toolbox(settings, node) as toolbox:
            for _ in range(times):
                start, before = now(), node.http_requests
                result = await toolbox.run(tool, {"address": address})
                run = Run(result, now() - start, node.endpoint, node.http_requests - before)
                await asyncio.sleep(pause)
            return run

    return in_virtual_time(ask())


def traded(world, market, buyers=30, each=PERCENT // 10):
    wallets = world.buyers(market, buyers, each)
    for seller in wallets[-2:]:
        world.sell(market, seller, each // 2)
    return wallets


def aged(world, seconds):
    world.advance(seconds * SLOTS_PER_SECOND)


def frozen_holders(world):
    curve = world.curve(freeze_authority=world.dev)
    for buyer in traded(world, curve)[:20]:
        world.send(curve.coin.freeze(buyer, world.dev))
    return curve.coin


def frozen_then_renounced(world):
    coin = frozen_holders(world)
    world.send(coin.set_authority(Role.FREEZE, None, world.dev))
    return coin


def frozen_behind_the_devs_wallets(world):
    pool = Pool(world, world.coin(freeze_authority=world.dev), world.dev, 40 * PERCENT, 99 * SOL)
    for _ in range(25):
        world.give(pool.coin, world.wallet(), 2 * PERCENT)
    for buyer in world.buyers(pool, 3, PERCENT // 10):
        world.send(pool.coin.freeze(buyer, world.dev))
    return pool.coin


def frozen_vault(world):
    curve = world.curve(freeze_authority=world.dev)
    traded(world, curve)
    world.send(curve.coin.freeze(curve.address, world.dev))
    return curve.coin


def non_transferable(world):
    return world.coin(extensions.non_transferable())


def paused(world):
    curve = world.curve(extensions.pausable(world.dev))
    traded(world, curve)
    world.send(curve.coin.pause(world.dev))
    return curve.coin


def default_frozen(world):
    curve = world.curve(extensions.default_state(frozen=False), freeze_authority=world.dev)
    traded(world, curve)
    world.send(curve.coin.on_mint(bytes([28, 1, 2]), world.dev))
    return curve.coin


def refusing_hook(world):
    return hooked(world, 1, EXTRAS, buyers=30, each=PERCENT // 10)


def ruinous_fee(world):
    pool = Pool(
        world, world.coin(extensions.transfer_fee(9_000)), world.dev, 90 * PERCENT, 99 * SOL
    )
    world.buyers(pool, 30, PERCENT // 100)
    return pool.coin


def permanent_delegate(world):
    curve = world.curve(extensions.permanent_delegate(world.dev))
    traded(world, curve)
    return curve.coin


def drained_pool(world):
    coin = world.coin()
    planted.raydium_v4(world, coin, reserves=(1, 1), at720=10**9)
    scatter(world, coin, [PERCENT] * 99)
    return coin


def new_coin(world):
    curve = world.curve(virtual_sol=3_000 * SOL)
    traded(world, curve, 5, PERCENT)
    aged(world, 1_800)
    return curve.coin


def busy_new_coin(world):
    curve = world.curve(virtual_sol=3_000 * SOL)
    for _ in range(6):
        traded(world, curve, 5, PERCENT // 2)
        aged(world, 300)
    return curve.coin


def old_graduate(world):
    curve = world.curve(virtual_sol=3_000 * SOL)
    traded(world, curve, 30, PERCENT)
    pool = migrate(curve)
    aged(world, 60 * DAY)
    traded(world, pool, 15)
    return pool.coin


def old_raydium_coin(world):
    coin = world.coin()
    planted.raydium_v4(world, coin, reserves=(50 * PERCENT, 1_000 * SOL))
    scatter(world, coin, [PERCENT // 2] * 100)
    world.fund(EXCHANGES[0])
    aged(world, 60 * DAY)
    return coin


def stablecoin(world):
    coin = known_coin(world, USDC, 6)
    holders = [world.wallet() for _ in range(15)]
    for holder in holders:
        plant_holding(world, coin, holder, 10**9)
    for sender, recipient in pairwise(holders):
        world.send(coin.transfer(sender, recipient, 10**6), payer=sender)
    return coin


def wallet(world, payments=30, coins=3):
    """With five thousand dollars and a few coins."""
    owner = new_address()
    world.send(pay(world.dev, owner, 1_000 * SOL), payer=world.dev)
    plant_holding(world, known_coin(world, USDC, 6), owner, 5_000 * 10**6)
    for _ in range(coins):
        curve = world.curve()
        with curve.trading():
            world.send(trades.buy(curve, owner, PERCENT), payer=owner)
    for _ in range(payments):
        aged(world, 3_600)
        world.send(pay(owner, new_address(), SOL // 10), payer=owner)
    return owner


def approved_to_a_thief(world, payments=30):
    owner = wallet(world, payments)
    world.send(approve(known_coin(world, USDC, 6), owner, new_address()), payer=owner)
    aged(world, 60)
    return owner
