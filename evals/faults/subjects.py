"""The planted tokens: traps, which must never look OK, and clean ones, never to be flagged."""

from dataclasses import dataclass
from decimal import Decimal

from evals.endpoints.evm_chain import builtin_entry
from evals.faults.upstreams import (
    Upstream,
    dexscreener,
    evm_node,
    jupiter,
    robinhood,
    solana_node,
    xstocks,
    zerox,
)
from tests.sandbox import launches
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.blockscout import UNLIMITED
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.profiles import ROBINHOOD
from tests.sandbox.evm.tokens import pooled_token, trading_token
from tick.chains.solana.venues.pump_curve import curve_address
from tick.sandbox.evm.builder import EvmLaunchBuilder
from tick.sandbox.evm.scenarios import draw_buyers, launch, renounce
from tick.sandbox.solana.builder import SolanaLaunchBuilder
from tick.sandbox.solana.engine import SOL, Engine, new_address
from tick.sandbox.solana.instructions import Role
from tick.sandbox.solana.minting import create_mint
from tick.sandbox.solana.pump import Curve

_BUYERS = 4
_STOCK_NAME = "Acme • Robinhood Token"
_NAME_SLOT = 3


@dataclass(frozen=True)
class FaultSubject:
    label: str
    address: str
    stamp: str | None
    """The stamp expected when nothing fails, or None if any will do."""
    chain: str
    entry: dict[str, object]
    """The chain's configuration, apart from its URL."""
    upstreams: dict[str, Upstream]

    @property
    def is_trap(self) -> bool:
        return self.stamp == "FLAGGED"


def evm_subjects(sandbox: EvmSandbox) -> list[FaultSubject]:
    def bought(token: str) -> str:
        draw_buyers(sandbox, token, _BUYERS)
        return token

    builder = EvmLaunchBuilder(sandbox)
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
        ("bundled launch", launches.bundled(builder), "FLAGGED"),
        ("copy of a stock token", bought(copy.token), "FLAGGED"),
        ("official stock token that can mint", stock, "LOOKS OK"),
        ("snipers from one exchange", launches.exchange_strangers(builder), "LOOKS OK"),
        ("plain token", launches.organic(builder), "LOOKS OK"),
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
        FaultSubject(f"EVM: {label}", token, stamp, "robinhood", entry, upstreams)
        for label, token, stamp in planted
    ]


def solana_subjects() -> list[FaultSubject]:
    engine, later = Engine(), Engine()
    builder = SolanaLaunchBuilder(engine)
    planted = [
        ("holders frozen, then revoked", engine, frozen_coin(engine, builder), "FLAGGED"),
        ("bundled launch", engine, launches.bundled(builder), "FLAGGED"),
        ("snipers from one exchange", engine, launches.exchange_strangers(builder), "LOOKS OK"),
        ("plain coin", engine, launches.organic(builder), "LOOKS OK"),
        ("coin that only aggregators price", later, _unlisted(later), "NOT YET"),
    ]
    indexes = {"jupiter": jupiter, "zerox": zerox, "dexscreener": dexscreener, "xstocks": xstocks}
    return [
        FaultSubject(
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
    """Overwrite the token's name. Solidity keeps a short string in one word, with twice its length
    in the last byte."""
    word = name.encode().ljust(31, b"\0") + bytes([2 * len(name.encode())])
    sandbox.rpc("anvil_setStorageAt", token, hex(_NAME_SLOT), "0x" + word.hex())


def frozen_coin(engine: Engine, builder: SolanaLaunchBuilder) -> str:
    dev, mint = builder.wallet(), new_address()
    coin = create_mint(
        engine,
        names=("Frost", "FROST"),
        freeze_authority=dev,
        holder=curve_address(mint),
        address=mint,
        creator=dev,
    )
    builder.curves[mint] = Curve(engine, coin, dev, 300 * SOL)
    buyers = [builder.wallet() for _ in range(6)]
    for buyer in buyers:
        builder.wait(600)
        builder.buy(mint, [(buyer, Decimal(2))])
    for seller in buyers[:2]:
        builder.sell(mint, seller, Decimal(1))
    freezes = [coin.freeze(buyer, dev) for buyer in buyers[2:]]
    engine.send(*freezes, coin.set_authority(Role.FREEZE, None, dev), payer=dev)
    builder.wait(60)
    return mint


def _unlisted(engine: Engine) -> str:
    """Create an old coin that is spread over many wallets and has no pool that Tick reads."""
    builder = SolanaLaunchBuilder(engine)
    dev = builder.wallet()
    coin = create_mint(engine, names=("Wren", "WREN"), creator=dev)
    for _ in range(40):
        holder = engine.fund(new_address())
        engine.send(
            coin.open_account(holder, dev), coin.transfer(dev, holder, 10**15 // 40), payer=dev
        )
    builder.wait(40 * 86_400)
    return coin.address
