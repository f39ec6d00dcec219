"""The contracts of a chain's exchanges and liquidity lockers."""

from typing import Annotated, Literal

from pydantic import Field

from tick.config.fields import EvmAddress, Section

PERMIT2 = "0x000000000022d473030f116ddee9f6b43ac78ba3"


class Lockers(Section):
    """By the shape of their records."""

    uncx_v2: tuple[EvmAddress, ...] = ()
    uncx_v3: tuple[EvmAddress, ...] = ()
    uncx_v4: tuple[EvmAddress, ...] = ()
    team_finance: tuple[EvmAddress, ...] = ()
    pinklock_v1: tuple[EvmAddress, ...] = ()
    pinklock: tuple[EvmAddress, ...] = ()
    pons: tuple[EvmAddress, ...] = ()

    @property
    def kinds(self) -> dict[str, str]:
        return {address: kind for kind, listed in self for address in listed}


class _Entry(Section):
    name: str | None = None


class PairsEntry(_Entry):
    kind: Literal["uniswap_v2", "aerodrome"]
    factory: EvmAddress
    router: EvmAddress


class RangesEntry(_Entry):
    kind: Literal["uniswap_v3", "pancakeswap_v3", "slipstream"]
    factory: EvmAddress
    router: EvmAddress
    """SwapRouter02, PancakeSwap's SmartRouter or Slipstream's SwapRouter."""
    quoter: EvmAddress
    position_manager: EvmAddress


class V4Entry(_Entry):
    kind: Literal["uniswap_v4"]
    pool_manager: EvmAddress
    router: EvmAddress
    """The Universal Router."""
    quoter: EvmAddress
    position_manager: EvmAddress
    state_view: EvmAddress
    permit2: EvmAddress = PERMIT2


class PonsEntry(_Entry):
    kind: Literal["pons"]
    factory: EvmAddress
    hook: EvmAddress


VenueEntry = Annotated[PairsEntry | RangesEntry | V4Entry | PonsEntry, Field(discriminator="kind")]
