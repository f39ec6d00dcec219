"""The tokens that the demo offers on Solana."""

from decimal import Decimal

from tick.chains.solana.venues.pump_curve import curve_address
from tick.sandbox import launches
from tick.sandbox.example import Example
from tick.sandbox.solana.builder import SolanaStage
from tick.sandbox.solana.chain import LocalSolana
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.extensions import NO_CAP, MintExtension, permanent_delegate, transfer_fee
from tick.sandbox.solana.minting import create_mint
from tick.sandbox.solana.pump import Curve
from tick.sandbox.solana.scenarios import exposed_wallet

_BUYERS = 12
_VIRTUAL_SOL = 300 * SOL
_MINUTE = 60


def plant_examples(sandbox: LocalSolana) -> list[Example]:
    stage = SolanaStage(sandbox)

    def launch(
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
        stage.curves[mint] = Curve(sandbox, coin, dev, _VIRTUAL_SOL)
        return stage.curves[mint], _trade(stage, mint)

    plain, _ = launch(stage.wallet(), ("Plain Pebble", "PEBBLE"))

    dev = stage.wallet()
    frosty, buyers = launch(dev, ("Frosty Printer", "FROST"), powers=dev)
    sandbox.send(*(frosty.coin.freeze(buyer, dev) for buyer in buyers[::2]), payer=dev)

    dev = stage.wallet()
    seizable, _ = launch(dev, ("Boomerang", "BOOM"), permanent_delegate(dev))

    dev = stage.wallet()
    taxed, _ = launch(dev, ("Toll Road", "TOLL"), transfer_fee(50, authority=dev))
    sandbox.send(taxed.coin.set_fee(4_500, NO_CAP, dev), payer=dev)

    bundled = launches.bundled(stage)
    stage.wait(_MINUTE)
    return [
        Example("A coin with its authorities revoked", plain.coin.address),
        Example("A coin whose buyers are being frozen", frosty.coin.address),
        Example("A coin that can be taken back", seizable.coin.address),
        Example("A coin with a high fee scheduled", taxed.coin.address),
        Example("A coin bought up by the dev's wallets", bundled),
        Example("A wallet with a stranger as delegate", exposed_wallet(sandbox)),
    ]


def _trade(stage: SolanaStage, token: str) -> list[str]:
    """Strangers buy over some minutes, and a few of them sell a part."""
    buyers = [stage.wallet() for _ in range(_BUYERS)]
    for number, buyer in enumerate(buyers):
        stage.wait(2 * _MINUTE)
        stage.buy(token, [(buyer, Decimal(10 + number) / 10)])
    for seller in buyers[:3]:
        stage.wait(_MINUTE)
        stage.sell(token, seller, Decimal("0.5"))
    return buyers
