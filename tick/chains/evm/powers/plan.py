"""Decides what to try on a token: which calls by whom, and which states of its storage."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from tick.chains.evm.powers.arguments import address_words, calldata_for, steps_for
from tick.chains.evm.powers.bytecode.cpu_budget import compute
from tick.chains.evm.powers.bytecode.flow import FlowGraph, Node
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.bytecode.terms import CALL_VALUE, CALLER, leaves
from tick.chains.evm.powers.callers import Caller, Callers
from tick.chains.evm.powers.candidate import PowerSite
from tick.chains.evm.powers.contract import is_delegation
from tick.chains.evm.powers.controllers import trusted_contracts
from tick.chains.evm.powers.effects.engine import StorageWrite, Trial
from tick.chains.evm.powers.effects.harness import ACTION_GAS, DEAD_ADDRESS, SYNC, Harness, Wallets
from tick.chains.evm.powers.finders.candidates import Suspicions, find_candidates
from tick.chains.evm.powers.finders.settings import Setter, Settings, State
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.loading import ContractLoader, address_of
from tick.chains.evm.powers.sale_inputs import HIGH_RATES, SaleInputs
from tick.chains.evm.powers.token_model import TokenModel
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS, Call
from tick.chains.evm.venues.venue import Pool
from tick.domain.power import PowerKind

_MOST_STEPS, _FEW_STEPS = 40, 12
_FEW_BY_AGENT = 2
_MOST_CALLERS = 4
_MOST_WATCHED = 8

_DUST = (1, 1_000)
_PAYMENT = 10**17
_LARGEST_GIFT = 10**20


@dataclass(eq=False)
class Entry:
    """A function that can change state, and the accounts that are tried as its caller."""

    site: PowerSite
    kinds: set[PowerKind] = field(default_factory=set)
    """The powers that the code suggests it gives."""
    affects_trades: bool = False
    rescales: bool = False
    """Whether it writes a balance, and also the rate by which all balances are read."""
    callers: list[Caller] = field(default_factory=list)
    attempts: dict[Caller, list["Attempt"]] = field(default_factory=dict)

    @property
    def flow(self) -> FlowGraph:
        return self.site.flow


class Attempt(NamedTuple):
    entry: Entry
    """The function of the last call."""
    caller: Caller
    trial: Trial
    trades: bool
    """Whether test trades follow it, or only reads of balances."""


class Plan:
    def __init__(self, model: TokenModel, supply: int, pools: Sequence[Pool]) -> None:
        self.model, self.token = model, model.token
        self.inputs, self.access = SaleInputs(model, supply), Access(self.token, model.variables)
        self._supply, self._pools = supply, pools
        self.entries: dict[FlowGraph, Entry] = {}
        self.setters: list[Setter] = []
        self.states: dict[Setter, list[Trial]] = {}
        """For the setters that `plant` was given."""
        self.signals: list[Trial] = []
        self.passive = {self.token.address, *(pool.address for pool in pools)}
        """Contracts that do only what their own callers ask, and so control nothing."""
        self.harness: Harness
        self.settings: Settings
        self.suspicions: Suspicions

    async def make(self, loader: ContractLoader, callers: Callers, wallets: Wallets) -> None:
        pools = frozenset(int(pool.address, 16) for pool in self._pools)
        self.suspicions = await find_candidates(loader, self.inputs, self.access, pools)
        await compute(self._find_entries, wallets)
        if not self._supply or self.is_plain:
            return
        suspected = [each.site for each in self.suspicions.candidates if each.site]
        general = [entry.site for entry in self.entries.values()]
        found = await asyncio.gather(*map(callers.of, (*suspected, *general)))

        self.passive |= trusted_contracts(loader.snapshot.chain)
        for site, some in zip((*suspected, *general), found, strict=True):
            self.entries[site.flow].callers += (c for c in some if c.address not in self.passive)
        await compute(self._find_attempts)

    @property
    def is_plain(self) -> bool:
        """Whether nobody has a privilege, and a sale reads nothing that anyone can change."""
        return not (
            self.suspicions.candidates
            or self.suspicions.burns_pool
            or self.setters
            or self.signals
            or self.inputs.is_timed
            or any(entry.site.guards for entry in self.entries.values())
        )

    def site_of(self, setter: Setter) -> PowerSite:
        return PowerSite(self.token, self.access, setter.flow, list(setter.nodes))

    def sets_only_rates(self, flow: FlowGraph) -> bool:
        if PowerKind.RAISE_TAX in self.entries[flow].kinds:
            # Another contract's setter, which may set a switch beside the rate.
            return len(flow.written) == 1 and len(flow.words) <= 1
        written = {f for s in self.setters if s.flow is flow for f in self.settings.written(s)}
        return (
            bool(written & self.inputs.rates)
            and written & self.inputs.used_fields <= self.inputs.rates
        )

    def plant(self, setters: Iterable[Setter]) -> None:
        self.states |= {each: self._planted(self.settings.states(each)) for each in setters}

    def _find_entries(self, wallets: Wallets) -> None:
        self.harness = self._harness(wallets)
        self.settings = settings = Settings(self.inputs, self.access, self.harness)
        for flow, live in self.token.live.items():
            if nodes := [node for node in live if _changes_state(node)]:
                site = PowerSite(self.token, self.access, flow, nodes)
                calls = any(node.calls for node in nodes) and flow not in self.model.transfers
                self.entries[flow] = Entry(site, affects_trades=calls)
        for each in self.suspicions.candidates:
            if each.site:
                entry = self.entries.setdefault(each.site.flow, Entry(each.site))
                entry.kinds.add(each.kind)
                entry.affects_trades |= each.kind not in (PowerKind.MINT, PowerKind.SEIZE)
        for setter in settings.setters:
            if PowerKind.UPGRADE not in self.entries[setter.flow].kinds:
                self.entries[setter.flow].affects_trades |= not setter.is_routine
                self.setters.append(setter)
        # A pool whose balance was written takes no swap until it has noticed.
        pool = self.harness.pool
        sync = (Call(pool, SYNC(), wallets.payee),) if pool else ()
        signals = self._planted(settings.signals() if self._supply else ())
        self.signals = [each._replace(extras=sync) for each in signals]
        if self.inputs.reads_own_coin:
            # More than it needs could buy out the pool, if the token spends its coins there.
            needed = [each + 1 for each in self.inputs.coin_bounds if 1 < each < _LARGEST_GIFT]
            gifts = (
                Call(self.token.address, b"", wallets.stranger, coins, ACTION_GAS)
                for coins in (1, max(needed, default=_LARGEST_GIFT))
            )
            self.signals += (Trial((gift,)) for gift in gifts)
        for entry in self.entries.values():
            is_privileged = bool(entry.site.guards) and entry.flow not in self.inputs.flows
            entry.rescales = entry.flow not in self.inputs.flows and all(
                any(field.variable[0] in entry.flow.written for field in some)
                for some in (self.model.scales, self.model.balances)
            )
            is_hidden = not entry.site.is_open or self._writes_allowances(entry)
            entry.affects_trades |= entry.flow in settings.conversions or (
                is_privileged and is_hidden and not entry.kinds
            )

    def _harness(self, wallets: Wallets) -> Harness:
        model, pool = self.model, next(iter(self._pools), None)
        harness = Harness(
            self.token.address,
            self._supply,
            pool.address if pool else None,
            pool.quote if pool else None,
            wallets,
            (pool.router if pool else wallets.spender)
            if self.token.function(TRANSFER_FROM)
            else None,
            others=[address_of(each) for each in self.token.named_accounts[:_MOST_WATCHED]],
            makes_calls=self.token.makes_calls,
            sells_its_tax=self.inputs.makes_calls,
            counts_shares=model.counts_shares,
            is_sized=self.inputs.is_sized,
        )
        words = {each: model.balance_word(each, n) for each, n in harness.holdings.items()}
        return replace(harness, balance_words={each: w for each, w in words.items() if w})

    def _planted(self, states: Iterable[State]) -> list[Trial]:
        token = self.token.address
        return [
            Trial(writes=tuple(StorageWrite(token, *each) for each in state.items()))
            for state in states
        ]

    def _find_attempts(self) -> None:
        known = [c for e in self.entries.values() for c in e.callers if c.is_certain]
        privileged = list(dict.fromkeys(c for c in known if not c.is_anyone and not c.prelude))
        for entry in self.entries.values():
            # An open function may still treat a privileged caller differently.
            others = privileged if entry.site.is_open and entry.site.guards else []
            distinct = {each.address: each for each in reversed((*entry.callers, *others))}
            ordered = dict.fromkeys(each.address for each in (*entry.callers, *others))
            entry.callers = [distinct[address] for address in ordered][:_MOST_CALLERS]
            books = entry.flow.written & self.model.balance_slots and not entry.site.is_open
            is_likely = entry.kinds or entry.affects_trades or entry.rescales or books
            most = _MOST_STEPS if is_likely else _FEW_STEPS
            for caller in entry.callers:
                entry.attempts[caller] = list(islice(self._attempts(entry, caller), most))
        used = (c.address for e in self.entries.values() for c in e.callers if not c.is_anyone)
        sending = (
            c
            for flow in self.model.transfers[:1]
            if flow in self.entries
            for c in self.entries[flow].callers
        )
        insiders = [each.address for each in sending if not each.is_anyone and self.inputs.rates]
        callers = list(dict.fromkeys(used))[:_MOST_WATCHED]
        self.harness = replace(self.harness, callers=callers, insiders=insiders[:2])

    def _attempts(self, entry: Entry, caller: Caller) -> Iterator[Attempt]:
        harness, wallets, site = self.harness, self.harness.wallets, entry.site
        if (
            entry.flow is self.token.function(erc20.TRANSFER)
            and self.setters
            and not caller.prelude
        ):
            # Dust can jam the sale of collected tax, and a gift can mark its recipient.
            gifts = [
                (harness.token, each)
                for each in _DUST
                if harness.sells_its_tax and caller.is_anyone
            ]
            for gift in gifts + [(wallets.holder, 1)] * (not caller.is_anyone):
                call = Call(harness.token, erc20.TRANSFER(*gift), caller.address, gas=ACTION_GAS)
                yield Attempt(entry, caller, Trial((call,)), trades=True)
        is_open_transfer = entry.flow is self.token.function(erc20.TRANSFER) and caller.is_anyone
        can_accrue = harness.donor_buys or not harness.counts_shares
        if is_open_transfer and harness.sells_its_tax and can_accrue:
            # A limit on wallets may refuse the later gifts.
            yield Attempt(entry, caller, Trial(harness.accrual[:1], harness.accrual[1:]), True)
        accounts = [wallets.holder, harness.pool, caller.address, DEAD_ADDRESS, harness.token]
        if PowerKind.UPGRADE in entry.kinds:
            accounts = [wallets.fake_implementation, wallets.balance_eraser, wallets.reverter]
        elif entry.affects_trades:
            accounts[2:2] = wallets.reverter, ZERO_ADDRESS
        if _is_only_for_its_caller(site):
            accounts = [caller.address]
        words = [int(each, 16) for each in accounts if each]
        written = {
            f
            for end in site.flow.endings.values()
            for w in end.writes
            for f in self.settings.fields_of(w)
        }
        wanted = [
            n
            for each in sorted(written)
            for n in self.inputs.numbers(each)
            if each.variable not in self.model.variables
        ]
        if site.flow.written & {each[0] for each in self.model.variables} or not wanted:
            wanted = [harness.small // 2, *wanted, harness.supply // 20, 2 * harness.supply]
        wanted += HIGH_RATES if PowerKind.RAISE_TAX in entry.kinds else ()
        cancels = entry.affects_trades and self._writes_allowances(entry) and not entry.kinds
        payee = int(wallets.buyer if cancels else wallets.payee, 16)
        is_paid = any(
            CALL_VALUE in leaves(w.word) for e in site.flow.endings.values() for w in e.writes
        )
        steps = steps_for(site.contract, site.flow, site.nodes, words, payee, wanted)
        for rank, step in enumerate(steps):
            calls = [
                Call(site.contract.address, data, caller.address, gas=ACTION_GAS)
                for data in (*caller.prelude, calldata_for(step))
            ]
            calls[-1] = replace(calls[-1], value=_PAYMENT * is_paid)
            ways = [calls]
            if caller.prelude and rank < _FEW_BY_AGENT:
                ways.append(_through_agent(calls, wallets.spender))
            for way in ways:
                trial = Trial(tuple(way), self._spending(entry, caller))
                yield Attempt(entry, caller, trial, entry.affects_trades)

    def _spending(self, entry: Entry, caller: Caller) -> tuple[Call, ...]:
        """A forged allowance takes nothing until it is spent."""
        harness, payee = self.harness, self.harness.wallets.payee
        if not (PowerKind.SEIZE in entry.kinds and self._writes_allowances(entry)):
            return ()
        victims = filter(None, (harness.wallets.holder, harness.pool, DEAD_ADDRESS))
        return tuple(
            Call(
                harness.token,
                TRANSFER_FROM(victim, payee, harness.small // 2),
                spender,
                gas=ACTION_GAS,
            )
            for victim in victims
            for spender in (payee, caller.address)
        )

    def _writes_allowances(self, entry: Entry) -> bool:
        return any(variable[0] in entry.flow.written for variable in self.model.allowances)


def _through_agent(calls: Sequence[Call], agent: str) -> list[Call]:
    """Hand the role to another wallet, as some tokens bar their owner from taking it."""
    *grants, last = calls
    own, other = (bytes.fromhex(each[2:]) for each in (last.sender, agent))
    granted = [replace(each, data=each.data.replace(own, other)) for each in grants]
    return [*granted, replace(last, sender=agent)]


def _is_only_for_its_caller(site: PowerSite) -> bool:
    """Return whether the function's one address must be its caller's."""
    if len(words := address_words(site.flow)) != 1:
        return False
    return not site.is_reached(
        lambda b: (
            not (b.holds and b.condition.op == "eq" and {*b.condition.args} == {*words, CALLER})
        )
    )


def _changes_state(node: Node) -> bool:
    calls = (call for call in node.calls if call.opcode != "staticcall" and not is_delegation(call))
    return bool(node.ending and node.ending.writes) or any(calls)
