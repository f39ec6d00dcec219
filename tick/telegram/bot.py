"""Starts the bot, and runs it by long polling."""

from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

from telebot import asyncio_helper, types
from telebot.async_telebot import AsyncTeleBot

from tick.agent.agent import open_agent
from tick.config.settings import ConfigError, Settings
from tick.telegram.conversations import Conversations
from tick.telegram.handlers import Handlers, deliver
from tick.telegram.incoming import COMMANDS
from tick.telegram.outbox import Outbox, SendError, call
from tick.watch.runtime import open_watches

_BOT_API = "https://api.telegram.org"
_POLL_SECONDS = 25
_WITH_TEXT = ["text", "photo", "video", "animation", "document"]


async def run_bot(settings: Settings, on_start: Callable[[str, bool], None]) -> None:
    """Answer messages and send alerts until cancelled.

    `on_start` gets the bot's name, and whether it sees all messages in groups."""
    bot = _new_bot(settings)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(bot.close_session)
        try:
            me = await call(bot.get_me())
        except SendError as error:
            raise ConfigError(f"Cannot sign in with TELEGRAM_BOT_TOKEN: {error}.") from None
        with suppress(SendError):
            await call(bot.set_my_commands([types.BotCommand(*each) for each in COMMANDS.items()]))
        agent, outbox = await stack.enter_async_context(open_agent(settings)), Outbox(bot)
        conversations = Conversations(agent, outbox, me.id)
        channels = open_watches(agent.tools, {"telegram": partial(deliver, outbox, conversations)})
        handlers = Handlers(bot, outbox, conversations, await stack.enter_async_context(channels))
        bot.register_message_handler(handlers.on_message, _WITH_TEXT)
        bot.register_message_handler(handlers.on_migration, ["migrate_to_chat_id"])
        bot.register_callback_query_handler(handlers.on_button, lambda _: True)
        on_start(me.username or "", bool(me.can_read_all_group_messages))
        await bot.polling(
            non_stop=True,
            timeout=_POLL_SECONDS,
            request_timeout=_POLL_SECONDS + 10,
            allowed_updates=["message", "callback_query"],
        )


def _new_bot(settings: Settings) -> AsyncTeleBot:
    token, url = settings.environment.telegram_bot_token, settings.telegram.api_url
    if not token:
        raise ConfigError("Set TELEGRAM_BOT_TOKEN to the token that @BotFather gave you.")
    if not (url or settings.builtin):
        raise ConfigError(f'With builtin = false, set telegram.api_url, usually to "{_BOT_API}".')
    asyncio_helper.API_URL = f"{url or _BOT_API}/bot{{0}}/{{1}}"
    try:
        return AsyncTeleBot(token.get_secret_value())
    except ValueError:
        raise ConfigError("TELEGRAM_BOT_TOKEN is not a token such as 123456:ABC-DEF.") from None
