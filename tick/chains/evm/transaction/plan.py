"""Turns a request into the calls that its wallet makes, looking inside Safe transactions and a
smart account's batches."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tick.chains.evm.identify import DELEGATION_PREFIX
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.transaction.calldata import MOST_DEPTH
from tick.chains.evm.transaction.events import Grant
from tick.chains.evm.transaction.signatures import blanked, without_permits
from tick.chains.evm.wallet.known_contracts import known_spenders, maker_of, permit2_of
from tick.config.chain import Chain
from tick.domain.effects import RightKind
from tick.domain.quote import NATIVE
from tick.domain.signing import EvmCall, EvmTransaction
from tick.domain.unread import Unread

DO_NOT_SIGN = "Sign it only if you trust the site."
_MOST_CALLS = 60

_SAFE_EXECUTE = Function(
    "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)"
)
_MULTI_SEND = Function("multiSend(bytes)")
# Safe's MultiSend and MultiSendCallOnly, from version 1.1.1 to 1.5.0.
_MULTI_SENDS = {
    "0x8d29be29923b68abfdd21e541b9374737b49cdad",
    "0xa238cbeb142c10ef7ad8442c6d1f9e89e07e7761",
    "0x998739bfdaadde7c933b942a68053933098f9eda",
    "0x40a2accbd92bca938b02010e17a5b8929b49130d",
    "0xa1dabef33b3b82c7814b6d82a79e50f4ac44102b",
    "0x38869bf66a61cf6bdb996a6ae40d5853fd43b526",
    "0x9641d764fc13c8b624c04430c7356c1c7c8102e2",
    "0x218543288004cd07832472d464648173c77d7eb7",
    "0xa83c336b20401af773b6219ba5027174338d1836",
}
# The Safe's own settings, with the place of the address that gains by each.
_SAFE_SETTINGS = {
    Function("addOwnerWithThreshold(address,uint256)"): (RightKind.WALLET_SIGNER, 0),
    Function("swapOwner(address,address,address)"): (RightKind.WALLET_SIGNER, 2),
    **{
        Function(f"{name}(address)"): (RightKind.WALLET_CODE, 0)
        for name in ("enableModule", "setGuard", "setFallbackHandler", "changeMasterCopy")
    },
}
# ERC-7579 and ERC-7821. A batch may stop at a call that fails, or go on.
_BATCH_MODES = (b"\x01".ljust(32, b"\0"), b"\x01\x01".ljust(32, b"\0"))
_ACCOUNT_EXECUTE = Function("execute(bytes32,bytes)")
_ACCOUNT_BATCH = Function("executeBatch((address,uint256,bytes)[])")

SIGNED = Unread(
    "it carries a signature, which Tick removes so that no node sees it, and so it could not be "
    "run as it is",
    DO_NOT_SIGN,
)
OWN_SETTINGS = Unread(
    "it changes the wallet itself, with effects that Tick cannot read in full", DO_NOT_SIGN
)
_TOO_MANY = Unread("it has more calls inside than Tick reads", "Do not sign it.")
_BROKEN_BATCH = Unread("a batch inside it is malformed", "Do not sign it.")
_REFUND = Unread(
    "it makes the Safe pay whoever sends it, in an amount that the sender can raise",
    "Sign it only without a refund.",
)


@dataclass
class Plan:
    chain: Chain
    wallet: str
    """Whose assets are at stake: the Safe, for a Safe's transaction."""
    is_safe: bool = False
    calls: list[EvmCall] = field(default_factory=list)
    """They hold no signature."""
    grants: list[Grant] = field(default_factory=list)
    """Rights over the wallet itself, which need no simulation."""
    code: bytes | None = None
    """The wallet's code under its new EIP-7702 authorization."""
    doubts: list[Unread] = field(default_factory=list)

    def add(self, call: EvmCall) -> None:
        is_known = call.to in known_spenders(self.chain)
        for each in without_permits(call, self.wallet, permit2_of(self.chain), is_known=is_known):
            if len(self.calls) == _MOST_CALLS:
                self.doubts.append(_TOO_MANY)
                return
            if (data := blanked(each.data)) != each.data:
                self.doubts.append(SIGNED)
            self.calls.append(replace(each, data=data))

    def grant(self, kind: RightKind, spender: str) -> None:
        self.grants.append(Grant(kind, self.wallet, NATIVE, spender, int(spender != ZERO_ADDRESS)))


def safe_called(request: EvmTransaction) -> tuple[str, tuple[Any, ...]] | None:
    """Return the Safe and its transaction's fields, if the request does nothing but execute one."""
    if len(request.calls) != 1 or request.delegates:
        return None
    (call,) = request.calls
    fields = _SAFE_EXECUTE.arguments(call.data)
    return (call.to, fields) if fields and call.to and not call.value else None


def safe_plan(chain: Chain, safe: str, fields: tuple[Any, ...]) -> Plan:
    """`fields` are those of `execTransaction`, in its order."""
    to, value, data, operation, _, base_gas, gas_price, gas_token, receiver, *_ = fields
    plan = Plan(chain, safe, is_safe=True)
    _add_safe_call(plan, EvmCall(to, data, value), operation, 0)
    if plan.grants:
        plan.doubts.append(OWN_SETTINGS)
    if gas_price:
        plan.doubts.append(_REFUND)
        least = min(base_gas * gas_price, 2**255)
        paid = EvmCall(gas_token, erc20.TRANSFER(receiver, least))
        plan.add(EvmCall(receiver, b"", least) if gas_token == ZERO_ADDRESS else paid)
    return plan


def wallet_plan(chain: Chain, wallet: str, code: bytes, request: EvmTransaction) -> Plan:
    """`code` is the wallet's own, today."""
    plan = Plan(chain, wallet)
    for delegate in request.delegates:
        plan.grant(RightKind.WALLET_CODE, delegate)
        is_removed = delegate == ZERO_ADDRESS
        code = plan.code = b"" if is_removed else DELEGATION_PREFIX + bytes.fromhex(delegate[2:])
    # A wallet app adds its own authorization to a batch, so a wallet without code counts too.
    is_usual = not code or maker_of("0x" + code.removeprefix(DELEGATION_PREFIX).hex())
    for call in request.calls:
        batch = _account_batch(call.data) if call.to == wallet and is_usual else None
        for each in [call] if batch is None else batch:
            plan.add(each)
    return plan


def _account_batch(data: bytes) -> list[EvmCall] | None:
    if (given := _ACCOUNT_EXECUTE.arguments(data)) and given[0] in _BATCH_MODES:
        data = _ACCOUNT_BATCH.selector + given[1]
    if given := _ACCOUNT_BATCH.arguments(data):
        return [EvmCall(to, inner, value) for to, value, inner in given[0][: _MOST_CALLS + 1]]
    return None


def _add_safe_call(plan: Plan, call: EvmCall, operation: int, depth: int) -> None:
    if operation and call.to in _MULTI_SENDS and (given := _MULTI_SEND.arguments(call.data)):
        if depth == MOST_DEPTH:
            plan.doubts.append(_TOO_MANY)
            return
        for inner_operation, inner in _unpacked(plan, given[0]):
            _add_safe_call(plan, inner, inner_operation, depth + 1)
    elif operation:
        # A delegate call lets the target's code do anything as the Safe, for good.
        plan.grant(RightKind.WALLET_CODE, call.to or ZERO_ADDRESS)
    else:
        for function, (kind, place) in _SAFE_SETTINGS.items() if call.to == plan.wallet else ():
            if given := function.arguments(call.data):
                plan.grant(kind, given[place])
                return
        plan.add(call)


def _unpacked(plan: Plan, packed: bytes) -> Iterator[tuple[int, EvmCall]]:
    """Each call is an operation, a target, a value, the size of its data and the data."""
    at = 0
    while at < len(packed):
        start = at + 85
        end = start + int.from_bytes(packed[at + 53 : start])
        if end > len(packed):
            plan.doubts.append(_BROKEN_BATCH)
            return
        to, value = "0x" + packed[at + 1 : at + 21].hex(), int.from_bytes(packed[at + 21 : at + 53])
        # Later versions read the zero address as the Safe itself.
        yield (
            packed[at],
            EvmCall(plan.wallet if to == ZERO_ADDRESS else to, packed[start:end], value),
        )
        at = end
