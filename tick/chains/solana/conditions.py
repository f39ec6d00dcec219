"""The rules that a mint's extensions already put in force."""

import math
from collections.abc import Iterator
from decimal import Decimal

from tick.chains.solana.extensions import Extension, Extensions
from tick.domain.check import Confidence
from tick.domain.figure import Figure, Source
from tick.domain.power import Condition, PowerKind

_FROZEN = 2


def why_transfers_fail(extensions: Extensions) -> str | None:
    if Extension.NON_TRANSFERABLE in extensions:
        return "the token is non-transferable"
    return "transfers are paused" if extensions.field(Extension.PAUSABLE, "paused") else None


def starts_frozen(extensions: Extensions) -> bool:
    return bool(extensions.field(Extension.DEFAULT_STATE, "state") == _FROZEN)


def conditions(extensions: Extensions, source: Source) -> tuple[Condition, ...]:
    return (*_on_transfers(extensions, source), *_on_amounts(extensions, source))


def _on_transfers(extensions: Extensions, source: Source) -> Iterator[Condition]:
    if reason := why_transfers_fail(extensions):
        yield Condition(PowerKind.RESTRICT, f"{reason.capitalize()}.", blocks_holders=True)
    if starts_frozen(extensions):
        yield Condition(
            PowerKind.RESTRICT, "Every new holder's account starts frozen.", blocks_holders=True
        )
    if program := extensions.field(Extension.TRANSFER_HOOK, "program"):
        yield Condition(
            PowerKind.RESTRICT,
            "Every transfer runs a program ({hook_program}) that can refuse it.",
            blocks_holders=False,
            figures={"hook_program": Figure.address("Transfer hook program", program, source)},
        )
    if extensions.unknown:
        kind = Figure.count("Unknown extension type", extensions.unknown[0], source)
        yield Condition(
            PowerKind.RESTRICT,
            "It has a Token-2022 extension (type {unknown_extension}) that Tick does not know, "
            "which may restrict holders.",
            blocks_holders=False,
            confidence=Confidence.POSSIBLE,
            figures={"unknown_extension": kind},
        )
    if Extension.CONFIDENTIAL_TRANSFER in extensions:
        yield _note(PowerKind.RESTRICT, "Balances and transfers can be confidential.")


def _on_amounts(extensions: Extensions, source: Source) -> Iterator[Condition]:
    if Extension.CONFIDENTIAL_MINT in extensions:
        yield Condition(
            PowerKind.MINT,
            "Its supply is encrypted, so the true supply cannot be read.",
            blocks_holders=False,
        )
    if any(extensions.field(Extension.INTEREST, rate) for rate in ("rate", "past_rate")):
        yield _note(PowerKind.UPGRADE, "Wallets show balances with interest, which adds no tokens.")
    scale = extensions.known.get(Extension.SCALED_AMOUNT)
    if scale is None:
        return
    multipliers = {scale.multiplier, scale.new_multiplier}
    if source.time:
        switched = source.time.timestamp() >= scale.switch_time
        multipliers = {scale.new_multiplier if switched else scale.multiplier}
    if multipliers == {1}:
        return
    if len(multipliers) == 1 and math.isfinite(multiplier := multipliers.pop()):
        shown = Figure.number("Display multiplier", Decimal(repr(multiplier)), source)
        yield _note(
            PowerKind.UPGRADE,
            "Wallets show balances multiplied by {display_multiplier}, which adds no tokens.",
            display_multiplier=shown,
        )
    else:
        yield _note(PowerKind.UPGRADE, "Wallets may show scaled balances, which adds no tokens.")


def _note(kind: PowerKind, statement: str, **figures: Figure) -> Condition:
    return Condition(kind, statement, blocks_holders=False, harmless=True, figures=figures)
