"""Keeps each member's conversation, and answers in a card that is edited as results come."""

import asyncio
from contextlib import suppress

from cachetools import LRUCache

from tick.agent.agent import Agent, Question
from tick.agent.calls import Event
from tick.domain.answer import Turn
from tick.domain.errors import NotFoundError
from tick.domain.result import ToolResult
from tick.domain.watch import Watcher
from tick.store.store import StoreDownError
from tick.telegram import cards
from tick.telegram.incoming import Asker
from tick.telegram.outbox import Outbox, Place, SendError

# Most answers come sooner than this, and so take one message of the chat's limit.
_FIRST_PREVIEW_SECONDS = 0.5
_PREVIEW_SECONDS = 1
_YEAR_DAYS = 365
_MOST_UNWRITTEN = 100_000


class Conversations:
    def __init__(self, agent: Agent, outbox: Outbox, bot: int) -> None:
        self._agent, self._outbox, self._store = agent, outbox, agent.tools.store
        settings = agent.tools.toolbox.settings
        self._prefix, self._public_url = f"telegram:{bot}", settings.server.public_url
        self._seconds = (settings.limits.retention_days or _YEAR_DAYS) * 86_400
        self._unwritten = LRUCache[str, str](_MOST_UNWRITTEN)
        """What the store refused. Without it, "it" would mean an older conversation's subject."""

    async def answer(self, asker: Asker, text: str, watcher: Watcher) -> None:
        question, live = (
            await self._accept(asker, text, watcher),
            _LiveCard(self._outbox, asker),
        )
        answering = asyncio.create_task(self._agent.answer(question, live.take))
        try:
            await live.preview_until(answering)
            answer = answering.result()
        except Exception:
            await live.finish(cards.note("Tick failed to answer. Try again."))
            raise
        finally:
            answering.cancel()
        await self._keep(_member_key(asker), answer.conversation_id)
        receipt = self.receipt(answer.id) if answer.stored else None
        message = await live.finish(cards.answer_card(answer, receipt))
        await self.note_card(asker.place, message, answer.id)

    async def leave(self, asker: Asker) -> None:
        await self._keep(_member_key(asker), "")

    async def forget(self, asker: Asker) -> None:
        if conversation := await self._kept(_member_key(asker)):
            await self._store.forget(conversation)

    async def note_card(self, place: Place, message: int, answer_id: str) -> None:
        await self._keep(f"{place.chat}:card:{message}", answer_id)

    async def turn_of_card(self, asker: Asker) -> Turn | None:
        answer_id = asker.card and await self._kept(f"{asker.place.chat}:card:{asker.card}")
        with suppress(StoreDownError):
            return await self._store.turn(answer_id) if answer_id else None
        return None

    async def turn_meant(self, asker: Asker) -> Turn | None:
        """Return the turn of the card replied to, or else the member's latest."""
        if asker.card:
            return await self.turn_of_card(asker)
        own = await self._kept(_member_key(asker))
        return next(iter(await self._store.recent_turns(own, 1)), None) if own else None

    def receipt(self, answer_id: str | None) -> str | None:
        is_served = answer_id and self._public_url
        return f"{self._public_url}/tick/receipts/{answer_id}" if is_served else None

    async def _accept(self, asker: Asker, text: str, watcher: Watcher) -> Question:
        """Continue the member's conversation. A reply to a card that is not from it starts a new
        one, so that "it" is that card's subject and nobody writes in another's conversation."""
        own, turn = await self._kept(_member_key(asker)), await self.turn_of_card(asker)
        if not asker.card or (turn and turn.answer.conversation_id == own):
            with suppress(NotFoundError):
                reply_to = turn.answer.id if turn else None
                return await self._agent.accept(text, own, reply_to=reply_to, watcher=watcher)
        return await self._agent.accept(text, after=turn, watcher=watcher)

    async def _kept(self, key: str) -> str | None:
        if key in self._unwritten:
            return self._unwritten[key] or None
        with suppress(StoreDownError):
            return (await self._store.kept(f"{self._prefix}:{key}") or b"").decode() or None
        return None

    async def _keep(self, key: str, value: str) -> None:
        self._unwritten[key] = value
        with suppress(StoreDownError):
            await self._store.keep(f"{self._prefix}:{key}", value.encode(), self._seconds)
            self._unwritten.pop(key, None)


def _member_key(asker: Asker) -> str:
    return f"{asker.place}:member:{asker.member}"


class _LiveCard:
    """One reply, which is sent once and then edited."""

    def __init__(self, outbox: Outbox, asker: Asker) -> None:
        self._outbox, self._place = outbox, asker.place
        self._reply_to = asker.message if asker.place.is_group else None
        self._results: dict[object, ToolResult] = {}
        self._message: int | None = None

    def take(self, event: Event) -> None:
        if isinstance(event, ToolResult):
            self._results[event.subject.identity] = event

    async def preview_until(self, answering: asyncio.Task[object]) -> None:
        shown, wait = None, _FIRST_PREVIEW_SECONDS
        while not (await asyncio.wait([answering], timeout=wait))[0]:
            card, wait = cards.preview(list(self._results.values())), _PREVIEW_SECONDS
            if card != shown:
                with suppress(SendError):
                    await self._show(card, optional=True)
                    shown = card

    async def finish(self, card: cards.Card) -> int:
        try:
            return await self._show(card, optional=False)
        except SendError as error:
            if self._message is None or error.is_passing:
                raise
        # Someone deleted the preview.
        self._message = None
        return await self._show(card, optional=False)

    async def _show(self, card: cards.Card, *, optional: bool) -> int:
        place = self._place
        if self._message is None:
            self._message = await self._outbox.send(place, card, self._reply_to, optional=optional)
        else:
            await self._outbox.edit(place, self._message, card, optional=optional)
        return self._message
