"""All that the verdict on a wallet reads on one chain, filled in as each read lands."""

from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from tick.chains.registry import Chains
from tick.domain.exposure import AddressList, Delegation, PricedApprovals
from tick.domain.token import AddressKind
from tick.domain.unread import STILL_READING, Unread
from tick.sources.address_lists import AddressLists
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.wallet.approvals import read_approvals
from tick.tools.wallet.holdings import read_holdings
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.misuse import read_misuse
from tick.tools.wallet.rules.misuse import Misuse

_A_CONTRACT = Unread(
    "the address is a contract or a program's account, whose code and owners Tick does not read",
    "If it is a multisig, check its owners in its own app.",
)


@dataclass
class Exposure:
    wallet: Wallet
    approvals: PricedApprovals | Unread = STILL_READING
    delegation: Delegation | Unread | None = STILL_READING
    lists: list[AddressList | Unread] = field(default_factory=list)
    misuse: Misuse = field(default_factory=lambda: Misuse(STILL_READING, STILL_READING, True))

    def reads(
        self, chains: Chains, sources: Sources, deadline: Deadline
    ) -> Sequence[Coroutine[Any, Any, None]]:
        """None raises, and each ends by the deadline."""
        wallet, publishers = self.wallet, sources.client(AddressLists)
        names = publishers.offered(wallet.chain.family)
        self.lists = [STILL_READING] * len(names)

        async def approvals() -> None:
            self.approvals = await read_approvals(chains, sources, wallet, deadline)

        async def delegation() -> None:
            self.delegation = await deadline.read(_read_delegation(wallet))

        async def misuse() -> None:
            holding = read_holdings(wallet, deadline)
            self.misuse = await read_misuse(chains, sources, wallet, holding, deadline)

        async def one_list(place: int, name: str) -> None:
            self.lists[place] = await deadline.read(publishers.load(name, wallet.chain.family))

        return [approvals(), delegation(), misuse(), *(one_list(*at) for at in enumerate(names))]


async def _read_delegation(wallet: Wallet) -> Delegation | Unread | None:
    if wallet.kind is AddressKind.CONTRACT:
        return _A_CONTRACT
    return None if wallet.kind is AddressKind.UNUSED else await wallet.probe.delegation()
