"""What the bot does with each message, button and alert."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from weakref import WeakValueDictionary

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter
from telebot import types
from telebot.async_telebot import AsyncTeleBot

from tick.domain.answer import Turn
from tick.domain.errors import InputError
from tick.domain.watch import Alert, Watch
from tick.pasted.addresses import find_addresses
from tick.store.store import StoreDownError
from tick.telegram import cards
from tick.telegram.conversations import Conversations
from tick.telegram.incoming import COMMANDS, Asker, place_of, read_message
from tick.telegram.outbox import Outbox, Place, SendError, call
from tick.watch.errors import DeliveryError
from tick.watch.from_chat import ChatWatcher
from tick.watch.records import WatchRecord, digest
from tick.watch.watches import Watches
from tick.watch.wording import name_of

_log = logging.getLogger(__name__)

_HELP = (
    "Paste a token's or a wallet's address, or a link to it, and Tick checks whether it is "
    "dangerous. Reply to an answer to ask more. Never paste a seed phrase or a private key."
)
_NO_WATCHES = "Nothing is watched here. Send /watch with an address."
_TOO_OLD = "That answer is no longer kept. Paste the address again."


async def deliver(
    outbox: Outbox, conversations: Conversations, watch: WatchRecord, alert: Alert
) -> None:
    place = Place.parse(watch.target)
    try:
        card = cards.alert_card(alert, conversations.receipt(alert.answer_id))
        message = await outbox.send(place, card)
    except SendError as error:
        # The user has blocked the bot, or it was removed from the group.
        raise DeliveryError(error.retry_in, is_gone=error.status == 403) from None
    if alert.answer_id:
        await conversations.note_card(place, message, alert.answer_id)


class Handlers:
    def __init__(
        self, bot: AsyncTeleBot, outbox: Outbox, conversations: Conversations, watches: Watches
    ) -> None:
        self._bot, self._outbox = bot, outbox
        self._conversations, self._watches = conversations, watches
        self._settings = watches.tools.toolbox.settings.telegram
        self._counts = FixedWindowRateLimiter(MemoryStorage())
        self._turns: WeakValueDictionary[tuple[Place, int], asyncio.Lock] = WeakValueDictionary()

    async def on_message(self, message: types.Message) -> None:
        if not self._is_allowed(message) or not (asked := read_message(message, self._bot.user)):
            return
        asker, text = asked.asker, asked.text
        # A warning about a secret is counted apart, so that it also reaches a member at the limit.
        if not await self._admit(asker, "secrets" if asked.has_secret else "messages"):
            return
        async with self._turn_of(asker):
            if asked.command == "check" and text:
                await self._conversations.answer(asker, text, self._watcher(asker))
            elif asked.command == "watch":
                await self._watch(asker, text)
            elif asked.command == "watches":
                own = await self._watches.sent_to("telegram", str(asker.place))
                listed = [await self._watches.get(each.id) for each in own]
                await self._reply(asker, cards.watches_card(listed, "" if own else _NO_WATCHES))
            elif asked.command == "new":
                await self._conversations.leave(asker)
                await self._reply(asker, cards.note("Your next message starts a new conversation."))
            elif asked.command == "forget":
                await self._conversations.forget(asker)
                await self._reply(asker, cards.note("Tick has deleted your current conversation."))
            else:
                await self._reply(asker, _help_card())

    async def on_button(self, query: types.CallbackQuery) -> None:
        with suppress(SendError):
            await call(self._bot.answer_callback_query(query.id))
        if not isinstance(message := query.message, types.Message) or not self._is_allowed(message):
            return
        asker = Asker(place_of(message), query.from_user.id, message.message_id, message.message_id)
        if not await self._admit(asker, "messages"):
            return
        action, _, argument = (query.data or "").partition(" ")
        async with self._turn_of(asker):
            if action == "stop":
                await self._stop(asker, argument)
            elif turn := await self._conversations.turn_of_card(asker):
                await self._press(asker, turn, action, argument)
            else:
                await self._reply(asker, cards.note(_TOO_OLD))

    async def on_migration(self, message: types.Message) -> None:
        """Follow a group that has become a supergroup, which has a new id."""
        moved = {"target": str(message.migrate_to_chat_id)}
        for watch in await self._watches.sent_to("telegram", str(message.chat.id)):
            await self._watches.records.update(watch.id, lambda w: w and w.model_copy(update=moved))

    async def _press(self, asker: Asker, turn: Turn, action: str, argument: str) -> None:
        follow = {str(n): text for n, text in enumerate(turn.answer.follow)}
        subjects = {str(n): each for n, each in enumerate(cards.watchable(turn.answer))}
        if action == "follow" and argument in follow:
            await self._conversations.answer(asker, follow[argument], self._watcher(asker))
        elif action == "watch" and (subject := subjects.get(argument)):
            await self._start(asker, [(subject.address or "", subject.chain)])
        elif action == "details":
            results = {c.result.subject.identity: c.result for c in turn.calls if c.result}
            for result in results.values():
                await self._reply(asker, cards.details_card(result))

    async def _watch(self, asker: Asker, text: str) -> None:
        """Watch each address in the text, or else the one subject that "it" means."""
        pasted = find_addresses(text)
        asked = [(each.address, each.chain) for each in pasted.addresses]
        if not text and (turn := await self._conversations.turn_meant(asker)):
            subjects = cards.watchable(turn.answer)
            asked = [] if subjects[1:] else [(each.address or "", each.chain) for each in subjects]
        # What cannot be used goes as it is, to be refused with its cause.
        await self._start(asker, asked if asked and not pasted.problems else [(text, None)])

    async def _start(self, asker: Asker, subjects: Sequence[tuple[str, str | None]]) -> None:
        started, closing = list[Watch](), "If anything gets worse, the alert comes here."
        try:
            for address, chain in subjects:
                started.append(await self._watcher(asker).start(address, chain))
        except InputError as error:
            closing = f"No other watch was started. {error}" if started else str(error)
        await self._reply(asker, cards.watches_card(started, closing))

    async def _stop(self, asker: Asker, name: str) -> None:
        own = await self._watches.sent_to("telegram", str(asker.place))
        if not (watch := next((each for each in own if digest(each.id) == name), None)):
            said = "That watch has already ended."
        elif watch.client == digest(_client(asker)) or await self._is_admin(asker):
            await self._watches.delete(watch.id)
            said = f"Stopped: {name_of(watch.subject)}."
        else:
            # Otherwise a token's dev could silence a group's watch before selling.
            said = "Only the member who started a watch, or an admin, can stop it."
        await self._reply(asker, cards.note(said))

    async def _is_admin(self, asker: Asker) -> bool:
        member = await call(self._bot.get_chat_member(asker.place.chat, asker.member))
        return member.status in ("creator", "administrator")

    def _watcher(self, asker: Asker) -> ChatWatcher:
        return ChatWatcher(self._watches, _client(asker), "telegram", str(asker.place))

    def _is_allowed(self, message: types.Message) -> bool:
        return not self._settings.chats or message.chat.id in self._settings.chats

    async def _admit(self, asker: Asker, kind: str) -> bool:
        """Count a member's message. Past the limit, say so once and then keep quiet."""
        most, member = self._settings.messages_per_minute, str(asker.member)
        if not most or await self._counts.hit(RateLimitItemPerMinute(most), kind, member):
            return True
        if await self._counts.hit(RateLimitItemPerMinute(1), "refusals", member):
            with suppress(SendError):
                said = f"Tick answers each member at most {most} times a minute. Wait a moment."
                await self._reply(asker, cards.note(said))
        return False

    @asynccontextmanager
    async def _turn_of(self, asker: Asker) -> AsyncIterator[None]:
        """Take a member's messages one at a time, in order, and tell them of a refusal."""
        lock = self._turns.setdefault((asker.place, asker.member), asyncio.Lock())
        try:
            async with lock:
                try:
                    yield
                except InputError as error:
                    await self._reply(asker, cards.note(str(error)))
                except StoreDownError:
                    await self._reply(asker, cards.note("Tick's store is down. Try again."))
        except SendError as error:
            _log.warning("A reply was not sent: %s", error)
        except Exception:
            _log.exception("A message could not be handled")

    async def _reply(self, asker: Asker, card: cards.Card) -> None:
        await self._outbox.send(asker.place, card, asker.message if asker.place.is_group else None)


def _client(asker: Asker) -> str:
    return f"telegram {asker.member}"


def _help_card() -> cards.Card:
    card = cards.note(_HELP).line()
    for command, about in COMMANDS.items():
        card.line(cards.Piece(f"/{command}"), f" {about}")
    return card
