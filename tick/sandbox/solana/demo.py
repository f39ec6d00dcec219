"""The tokens that the demo offers on Solana."""

from tick.sandbox.example import Example
from tick.sandbox.solana.chain import SolanaSandbox
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.extensions import NO_CAP, permanent_delegate, transfer_fee
from tick.sandbox.solana.minting import create_mint


def plant_examples(sandbox: SolanaSandbox) -> list[Example]:
    dev = sandbox.fund(new_address())
    plain = create_mint(sandbox, names=("Plain Pebble", "PEBBLE"))
    controlled = create_mint(
        sandbox, names=("Frosty Printer", "FROST"), mint_authority=dev, freeze_authority=dev
    )
    seizable = create_mint(sandbox, permanent_delegate(dev), names=("Boomerang", "BOOM"))
    taxed = create_mint(sandbox, transfer_fee(50, authority=dev), names=("Toll Road", "TOLL"))
    sandbox.send(taxed.set_fee(4_500, NO_CAP, dev))
    return [
        Example("A coin with its authorities revoked", plain.address),
        Example("A coin that can be minted and frozen", controlled.address),
        Example("A coin that can be taken back", seizable.address),
        Example("A coin with a high fee scheduled", taxed.address),
    ]
