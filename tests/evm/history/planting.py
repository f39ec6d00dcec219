"""Tokens with chosen holders, and readers to look at them with."""

from tests.sandbox.evm.artifacts import compiled
from tests.support.environment import run_tool
from tests.support.evm import evm_config, reading
from tick.domain.history import LiquidityChange, Trade, Transfer
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import BURN_ADDRESS

PERCENT = 10**7 * ETHER


def pool(sandbox, token, percent, dev=None):
    tokens = percent * PERCENT
    return sandbox.v2.open_pool(token, tokens, 50 * ETHER, provider=dev, lp_to=BURN_ADDRESS)


def give(sandbox, token, percent, to=None, sender=None):
    to = to or sandbox.new_wallet()
    sandbox.send(token, "transfer(address,uint256)", to, int(percent * PERCENT), sender=sender)
    return to


def strangers(count):
    return [f"0x{0xFACE << 144 | number:040x}" for number in range(count)]


def courier(sandbox):
    return sandbox.deploy(compiled("Holding.sol", "Courier"))


def spread(sandbox, token, recipients, each, sender=None):
    carrier = courier(sandbox)
    sandbox.send(token, "approve(address,uint256)", carrier, 2**255, sender=sender)
    sandbox.send(
        carrier, "spread(address,address[],uint256)", token, recipients, each, sender=sender
    )


def told(events):
    def one(event):
        match event:
            case Trade():
                return "buy" if event.is_buy else "sell", event.trader, event.amount
            case LiquidityChange():
                return "liquidity", event.provider, event.amount
            case Transfer():
                return event.sender, event.recipient, event.amount

    return list(map(one, events))


async def run(tool, token, http=None, config=None, **variables):
    return await run_tool(config or evm_config(), tool, {"address": token}, http, **variables)


async def probed(token, read, http=None, config=None, **variables):
    async with reading(http, config, **variables) as reader:
        probe = reader.probe(token)
        try:
            return await read(probe)
        finally:
            probe.close()
