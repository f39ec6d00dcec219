"""Says what kind of account holds a power, following contracts that only pass calls on."""

import asyncio

from tick.chains.evm.powers.candidate import Site
from tick.chains.evm.powers.contract import Contract, Reach, is_delegation, is_fixed
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.loading import Contracts, address_of
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.snapshot import Snapshot
from tick.domain.power import Controller, ControllerKind

# Safe, and the Gnosis wallet before it.
_THRESHOLDS = (Function("getThreshold()", "uint256"), Function("required()", "uint256"))
_SIGNERS = Function("getOwners()", "address[]")
# OpenZeppelin's, and Compound's.
_DELAYS = (Function("getMinDelay()", "uint256"), Function("delay()", "uint256"))
_DEEPEST = 3


async def controller_of(
    contracts: Contracts, address: str, selector: int | None, depth: int = 0
) -> Controller | None:
    """Who decides when `address` makes a call of this selector. None if it can never call."""
    contract, shared = await asyncio.gather(
        contracts.load(address), shared_wallet_kind(contracts.snapshot, address)
    )
    if contract is None:
        return Controller(ControllerKind.WALLET, address)
    if shared:
        return Controller(shared, address)
    unknown = Controller(ControllerKind.CONTRACT, address)
    calls = [reach for reach in contract.reaches if reach.call.opcode != "staticcall"]
    endings = (node.ending for nodes in contract.live.values() for node in nodes)
    if contract.is_opaque or any(ending and ending.destroys for ending in endings):
        return unknown
    if not calls:
        return None
    owner = _sole_owner(contract, [reach for reach in calls if _may_pass_on(reach, selector)])
    if owner is None or depth >= _DEEPEST:
        return unknown
    return await controller_of(contracts, address_of(owner), None, depth + 1) or unknown


async def shared_wallet_kind(snapshot: Snapshot, address: str) -> ControllerKind | None:
    """By what the contract says of itself. None if it is no multisig and no timelock."""
    signers, thresholds, delays = await asyncio.gather(
        snapshot.view(address, _SIGNERS),
        asyncio.gather(*(snapshot.view(address, getter) for getter in _THRESHOLDS)),
        asyncio.gather(*(snapshot.view(address, getter) for getter in _DELAYS)),
    )
    if signers and (threshold := max(each or 0 for each in thresholds)):
        return ControllerKind.MULTISIG if threshold > 1 else ControllerKind.WALLET
    return ControllerKind.TIMELOCK if any(delays) else None


def _may_pass_on(reach: Reach, selector: int | None) -> bool:
    sent = reach.call.selector
    if is_delegation(reach.call):
        return not is_fixed(reach.call)
    return selector is None or sent == selector or not isinstance(sent, int)


def _sole_owner(contract: Contract, reaches: list[Reach]) -> int | None:
    """The one address for which the contract makes these calls, as a ProxyAdmin does."""
    access, world = Access(contract), contract.world()
    sites = [Site(contract, access, flow, nodes) for flow, nodes, _ in reaches]
    if any(site.is_open for site in sites):
        return None
    owners = {
        None if guard.is_list else world.exact(guard.mark)
        for site in sites
        for guard in site.guards
    }
    return owners.pop() if len(owners) == 1 else None
