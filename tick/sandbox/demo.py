"""The tokens and wallets that `tick demo` offers to check."""

from dataclasses import dataclass
from decimal import Decimal

from tick.chains.solana.venues.pump_curve import curve_address
from tick.sandbox import launches
from tick.sandbox.evm.artifacts import compile_contract
from tick.sandbox.evm.builder import EvmLaunchBuilder
from tick.sandbox.evm.chain import LocalEvm
from tick.sandbox.evm.scenarios import draw_buyers, exposed_wallet, launch, renounce, taxed_token
from tick.sandbox.solana.builder import SolanaLaunchBuilder
from tick.sandbox.solana.chain import LocalSolana
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.minting import (
    NO_CAP,
    MintExtension,
    create_mint,
    permanent_delegate,
    transfer_fee,
)
from tick.sandbox.solana.pump import Curve
from tick.sandbox.solana.scenarios import delegated_wallet

_EVM_BUYERS = 4
_SOLANA_BUYERS = 12
_VIRTUAL_SOL = 300 * SOL


@dataclass(frozen=True)
class Example:
    label: str
    """What was planted, in a few words: "A honeypot"."""
    address: str


def plant_evm_examples(sandbox: LocalEvm) -> list[Example]:
    minter = launch(sandbox, compile_contract("Demo.sol", "HiddenMinter")).token
    honeypot = launch(sandbox, compile_contract("Demo.sol", "Honeypot"), sandbox.v2.router).token
    traps = [
        Example("A honeypot", honeypot),
        Example("A token with a sell tax", taxed_token(sandbox, sell=1_000).token),
        Example("A renounced token with a hidden mint", renounce(sandbox, minter)),
    ]
    for trap in traps:
        draw_buyers(sandbox, trap.address, _EVM_BUYERS)
    wallet = Example("A wallet with a risky approval", exposed_wallet(sandbox))
    return [Example("A plain token", launches.organic(EvmLaunchBuilder(sandbox))), *traps, wallet]


def plant_solana_examples(sandbox: LocalSolana) -> list[Example]:
    builder = SolanaLaunchBuilder(sandbox)

    def launch_coin(
        dev: str, names: tuple[str, str], *extensions: MintExtension, powers: str | None = None
    ) -> tuple[Curve, list[str]]:
        mint = new_address()
        coin = create_mint(
            sandbox,
            *extensions,
            names=names,
            mint_authority=powers,
            freeze_authority=powers,
            holder=curve_address(mint),
            address=mint,
            creator=dev,
        )
        builder.curves[mint] = Curve(sandbox, coin, dev, _VIRTUAL_SOL)
        return builder.curves[mint], _trade(builder, mint)

    plain, _ = launch_coin(builder.wallet(), ("Plain Pebble", "PEBBLE"))

    dev = builder.wallet()
    frosty, buyers = launch_coin(dev, ("Frosty Printer", "FROST"), powers=dev)
    sandbox.send(*(frosty.coin.freeze(buyer, dev) for buyer in buyers[::2]), payer=dev)

    dev = builder.wallet()
    seizable, _ = launch_coin(dev, ("Boomerang", "BOOM"), permanent_delegate(dev))

    dev = builder.wallet()
    taxed, _ = launch_coin(dev, ("Toll Road", "TOLL"), transfer_fee(50, authority=dev))
    sandbox.send(taxed.coin.set_fee(4_500, NO_CAP, dev), payer=dev)

    bundled = launches.bundled(builder)
    builder.wait(launches.MINUTE)
    return [
        Example("A coin with its authorities revoked", plain.coin.address),
        Example("A coin whose buyers are being frozen", frosty.coin.address),
        Example("A coin that can be taken back", seizable.coin.address),
        Example("A coin with a high fee scheduled", taxed.coin.address),
        Example("A coin bought up by the dev's wallets", bundled),
        Example("A wallet with a stranger as delegate", delegated_wallet(sandbox)),
    ]


def _trade(builder: SolanaLaunchBuilder, token: str) -> list[str]:
    """Let strangers buy over some minutes and a few of them sell. Return the buyers."""
    buyers = [builder.wallet() for _ in range(_SOLANA_BUYERS)]
    for number, buyer in enumerate(buyers):
        builder.wait(2 * launches.MINUTE)
        builder.buy(token, [(buyer, Decimal(10 + number) / 10)])
    for seller in buyers[:3]:
        builder.wait(launches.MINUTE)
        builder.sell(token, seller, Decimal("0.5"))
    return buyers
