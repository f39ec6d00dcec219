"""A node during one scan: what the scan finds out about it that need not hold for other scans."""

import asyncio
from math import inf
from typing import Any

from tick.chains.evm.rpc.logs.node import NARROWING, SHARED_GROUP, LogNode, Plan, true_span
from tick.chains.evm.rpc.logs.query import NEEDS_ADDRESS, NO_LOGS, LogQuery
from tick.chains.evm.rpc.logs.refusals import Refusal, refusal_of
from tick.domain.unread import TIMED_OUT, Unread
from tick.sources.deadline import now
from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc import NODE

FEW_RANGES = 4
_SHORT_RANGE = 10_000
# Scans that may time out again hold up no other.
_NARROWED_GROUP = "narrowed logs"
_ATTEMPTS = 3
_CATCH_UP_SECONDS = 0.25
_BEHIND = Unread(f"{NODE} is behind the chain")
_BLOCKED = Unread(f"{NODE} blocked the request")


class ScanNode:
    def __init__(
        self, node: LogNode, query: LogQuery, group: str | None, *, is_spare: bool
    ) -> None:
        self.node, self._query, self._is_spare = node, query, is_spare
        self.rounds = 0
        """How many times calls have been sent to it together."""
        # One refusal shows that a node needs an address as well as a whole batch of them.
        self.most_ranges = 1 if node.limits_addresses and not query.address else None
        """To ask for at once, until one is answered."""
        self.outage: Unread | None = None
        """Its last failure that may pass, unless it has answered since."""
        self._group = group or SHARED_GROUP
        self._widest = inf
        self._oldest = 0
        self._has_measured = False
        self._failed_rounds: set[int] = set()
        self._resume_at = 0.0
        self._failure: Unread | None = None

    @property
    def refusal(self) -> Unread | None:
        """Why it is not to be asked for any of the blocks."""
        if self.node.needs_address and not self._query.address:
            return NEEDS_ADDRESS
        return NO_LOGS if self._is_spare and self.node.serves_no_logs else self._failure

    def held(self, blocks: range) -> range:
        return range(max(blocks.start, self.node.history.oldest, self._oldest), blocks.stop)

    def plan(self, blocks: range, most_calls: int) -> Plan | None:
        if self.refusal or not (held := self.held(blocks)):
            return None
        if (widest := self.node.timely_span) < self._widest:
            # Another scan's timeout may be that query's alone, so it must cost this one no block.
            plan = self.node.plan(self._query, len(held), most_calls, widest)
            if plan and plan.calls(len(held)) <= most_calls:
                return plan
        return self.node.plan(self._query, len(held), most_calls, self._widest)

    async def read(
        self, plan: Plan, blocks: range, *, alone: bool
    ) -> tuple[range, list[Any], list[UpstreamError]]:
        """Return the blocks that were served in full, the raw logs, and each kind of refusal."""
        if (pause := self._resume_at - now()) > 0:
            await asyncio.sleep(pause)
        node, group = self.node, self.node.own_group() if alone else self._group
        head_call = node.head_beside(group) if node.may_lack(blocks[-1]) else None
        answers = await asyncio.gather(*(node.logs(group, part, blocks) for part in plan.parts))
        head = await asyncio.shield(head_call) if head_call else None
        raw = [log for each in answers if not isinstance(each, UpstreamError) for log in each]
        if errors := {refusal_of(e): e for e in answers if isinstance(e, UpstreamError)}:
            return range(0), raw, list(errors.values())
        self.most_ranges = self.outage = None
        if head is None or head >= blocks[-1]:
            return blocks, raw, []
        self._try_again(_BEHIND, _CATCH_UP_SECONDS)
        return range(blocks.start, head + 1), raw, []

    def adapt(self, blocks: range, error: UpstreamError) -> None:
        """Change whatever would get these blocks refused again, or give the node up."""
        addresses = len(self._query.addresses)
        match refusal_of(error):
            case Refusal.BEHIND:
                self._failure = _BEHIND
            case Refusal.TOO_MANY_BLOCKS if len(blocks) > 1:
                # A guess at the limit is tried with one range, to spare the node.
                self.most_ranges = None if true_span(error, blocks) else 1
            case Refusal.TIMED_OUT if len(blocks) > 1:
                self.outage = TIMED_OUT
                self._narrow(blocks)
                self.node.note_timeout(blocks)
            case Refusal.TOO_OLD:
                self._skip_old(blocks)
            case Refusal.BLOCKED:
                # Another scan's query in the same batch may be what was blocked.
                self._group = self.node.own_group()
                self._try_again(_BLOCKED, 0)
            case Refusal.NOT_OFFERED:
                self._failure = NO_LOGS
            case Refusal.NEEDS_ADDRESS if not addresses:
                pass
            case Refusal.TOO_MANY_ADDRESSES if addresses > 1:
                pass
            case _:
                self._failure = error.unread

    def note_overdue(self, blocks: range) -> None:
        """A short range has only been held up by its batch, and is asked for again as it is."""
        if len(blocks) > _SHORT_RANGE:
            self._narrow(blocks)

    def widen(self, blocks: range) -> None:
        self._widest = max(self._widest, len(blocks))

    def start_measuring(self, blocks: range) -> bool:
        """Return whether only a guess at the depth of its logs keeps it from these blocks."""
        history = self.node.history
        is_guess = blocks.start < history.oldest and not history.is_measured
        is_due = is_guess and not self._has_measured and not self.refusal
        self._has_measured |= is_due
        return is_due

    async def measure(self) -> None:
        try:
            await self.node.history.measure()
        except UpstreamError as error:
            self.outage = error.unread

    def _narrow(self, blocks: range) -> None:
        self._widest = min(self._widest, max(1, len(blocks) // NARROWING))
        self.most_ranges, self._group = FEW_RANGES, _NARROWED_GROUP

    def _skip_old(self, blocks: range) -> None:
        history, lost = self.node.history, 1
        if not (self._has_measured and history.is_measured):
            history.note_refusal(blocks.start)
        elif blocks.start >= history.oldest:
            # This backend holds less than the one that has just shown the edge.
            lost = max(1, len(blocks) // (2 if self._oldest else 16))
        self._oldest = max(self._oldest, blocks.start + lost)

    def _try_again(self, cause: Unread, pause: float) -> None:
        self._failed_rounds.add(self.rounds)
        self._resume_at, self.outage = now() + pause * len(self._failed_rounds), cause
        if len(self._failed_rounds) >= _ATTEMPTS:
            self._failure = cause
