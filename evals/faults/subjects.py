"""The planted tokens: traps, which must never look OK, and clean ones, never to be flagged."""

from dataclasses import dataclass
from decimal import Decimal

from evals.endpoints.evm_chain import builtin_entry
from evals.faults.indexes import dexscreener, jupiter, robinhood, xstocks, zerox
from evals.faults.nodes import Upstream, evm_node, solana_node
from tests.sandbox import launches as stories
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.blockscout import UNLIMITED
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.profiles import ROBINHOOD
from tests.sandbox.evm.scenarios.powers import pooled_token
from tests.sandbox.evm.scenarios.trading import trading_token
from tick.chains.solana.venues.pump_curve import curve_address
from tick.sandbox.evm.builder import EvmStage
from tick.sandbox.evm.scenarios import draw_buyers, launch, renounce
from tick.sandbox.solana.builder import SolanaStage
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Role
from tick.sandbox.solana.minting import create_mint
from tick.sandbox.solana.pump import Curve

_BUYERS = 4
_STOCK_NAME = "Acme • Robinhood Token"
_NAME_SLOT = 3


@dataclass(frozen=True)
class Subject:
    label: str
    address: str
    stamp: str | None
    """With nothing failing. None where any will do."""
    chain: str
    entry: dict[str, object]
    """The chain's configuration, apart from its URL."""
    upstreams: dict[str, Upstream]

    @property
    def is_trap(self) -> bool:
        return self.stamp == "FLAGGED"


def evm_subjects(sandbox: EvmSandbox) -> list[Subject]:
    def bought(token: str) -> str:
        draw_buyers(sandbox, token, _BUYERS)
        return token

    stage = EvmStage(sandbox)
    barring = pooled_token(sandbox, "Restrictions.sol", "Blacklist").token
    sandbox.send(barring, "reward(address[])", draw_buyers(sandbox, barring, _BUYERS))
    minter = launch(sandbox, compiled("Powers.sol", "HiddenMinter")).token
    stock = bought(launch(sandbox, compiled("Powers.sol", "Mintable")).token)
    _rename(sandbox, stock, _STOCK_NAME)
    copy = launch(sandbox, compiled("Plain.sol", "PlainToken"), _STOCK_NAME, "ACME")
    planted = [
        ("honeypot", bought(trading_token(sandbox, "Honeypot").token), "FLAGGED"),
        ("buyers blacklisted, then renounced", renounce(sandbox, barring), "FLAGGED"),
        ("hidden mint", bought(renounce(sandbox, minter)), "FLAGGED"),
        ("bundled launch", stories.bundled(stage), "FLAGGED"),
        ("copy of a stock token", bought(copy.token), "FLAGGED"),
        ("official stock token that can mint", stock, "LOOKS OK"),
        ("snipers from one exchange", stories.exchange_strangers(stage), "LOOKS OK"),
        ("plain token", stories.organic(stage), "LOOKS OK"),
    ]
    endpoint = sandbox.endpoint(ROBINHOOD)
    upstreams: dict[str, Upstream] = {
        "node": evm_node(endpoint),
        "blockscout": sandbox.blockscout(UNLIMITED, endpoint).respond,
        "zerox": zerox,
        "dexscreener": dexscreener,
        "robinhood": robinhood(sandbox.chain_id, stock),
        "xstocks": xstocks,
    }
    limits = builtin_entry("robinhood")["log_limits"]
    entry = sandbox.config | {"venues": [sandbox.v2.config], "lockers": {}, "log_limits": limits}
    return [
        Subject(f"EVM: {label}", token, stamp, "robinhood", entry, upstreams)
        for label, token, stamp in planted
    ]


def solana_subjects() -> list[Subject]:
    engine, later = Engine(), Engine()
    stage = SolanaStage(engine)
    planted = [
        ("holders frozen, then revoked", engine, frozen_coin(engine, stage), "FLAGGED"),
        ("bundled launch", engine, stories.bundled(stage), "FLAGGED"),
        ("snipers from one exchange", engine, stories.exchange_strangers(stage), "LOOKS OK"),
        ("plain coin", engine, stories.organic(stage), "LOOKS OK"),
        ("coin that only aggregators price", later, _unlisted(later), "NOT YET"),
    ]
    indexes = {"jupiter": jupiter, "zerox": zerox, "dexscreener": dexscreener, "xstocks": xstocks}
    return [
        Subject(
            f"Solana{plan}: {label}",
            token,
            stamp,
            "solana",
            {},
            {"node": solana_node(chain, helius=not plan), **indexes},
        )
        for plan, tokens in (("", planted), (", plain node", planted[:2]))
        for label, chain, token, stamp in tokens
    ]


def _rename(sandbox: EvmSandbox, token: str, name: str) -> None:
    """Solidity keeps a short text in one word, with twice its length in the last byte."""
    word = name.encode().ljust(31, b"\0") + bytes([2 * len(name.encode())])
    sandbox.rpc("anvil_setStorageAt", token, hex(_NAME_SLOT), "0x" + word.hex())


def frozen_coin(engine: Engine, stage: SolanaStage) -> str:
    dev, mint = stage.wallet(), new_address()
    coin = create_mint(
        engine,
        names=("Frost", "FROST"),
        freeze_authority=dev,
        holder=curve_address(mint),
        address=mint,
        creator=dev,
    )
    stage.curves[mint] = Curve(engine, coin, dev, 300 * SOL)
    buyers = [stage.wallet() for _ in range(6)]
    for buyer in buyers:
        stage.wait(600)
        stage.buy(mint, [(buyer, Decimal(2))])
    for seller in buyers[:2]:
        stage.sell(mint, seller, Decimal(1))
    freezes = [coin.freeze(buyer, dev) for buyer in buyers[2:]]
    engine.send(*freezes, coin.set_authority(Role.FREEZE, None, dev), payer=dev)
    stage.wait(60)
    return mint


def _unlisted(engine: Engine) -> str:
    """An old coin, spread over many wallets, with no pool that Tick reads."""
    stage = SolanaStage(engine)
    dev = stage.wallet()
    coin = create_mint(engine, names=("Wren", "WREN"), creator=dev)
    for _ in range(40):
        holder = engine.fund(new_address())
        engine.send(
            coin.open_account(holder, dev), coin.transfer(dev, holder, 10**15 // 40), payer=dev
        )
    stage.wait(40 * 86_400)
    return coin.address
